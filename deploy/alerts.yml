# Example Prometheus alerts, for a scrape job named hilbot. Fit the thresholds to your team.
groups:
  - name: hilbot
    rules:
      - alert: HilbotDown
        expr: up{job="hilbot"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer. Clicks are lost while no replica is connected."
      - alert: HilbotDependencyDown
        expr: hilbot_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot use its {{ $labels.dependency }} connection."
      - alert: HilbotEventsMissing
        expr: max(hilbot_events_missing) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Slack sends no events, so typed replies count late. Check the app's Event Subscriptions.
      - alert: HilbotOutboxStuck
        expr: max(hilbot_outbox_age_seconds) > 600
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "A message has waited {{ $value | humanizeDuration }} for Slack. See the log."
      - alert: HilbotRequestWaiting
        expr: max(hilbot_oldest_open_request_age_seconds) > 4 * 3600
        labels: {severity: warning}
        annotations:
          summary: "A request has waited {{ $value | humanizeDuration }}. See `hilbot pending`."
      - alert: HilbotSlowDecisions
        expr: histogram_quantile(0.9, sum by (le) (rate(hilbot_time_to_decision_seconds_bucket[6h]))) > 3600
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: One decision in ten takes over an hour.
      - alert: HilbotManyDenials
        expr: sum(increase(hilbot_requests_ended_total{source="rule", outcome="rejected"}[10m])) > 50
        labels: {severity: warning}
        annotations:
          summary: Rules are denying many calls. An agent may be stuck, or a rule too wide.
      - alert: HilbotReloadFailed
        expr: hilbot_rules_reload_failed == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} refused its hilbot.toml, and has the old rules. See the log."
      - alert: HilbotRulesDiffer
        expr: max(hilbot_replicas_with_other_rules) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Replicas have different rules. Give them one hilbot.toml, and send each a SIGHUP.
      - alert: HilbotUnreadableRows
        expr: hilbot_unreadable_rows > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has set rows aside. They are damaged, or from a newer hilbot."
      - alert: HilbotWebhookFailing
        expr: max by (webhook) (hilbot_webhook_failing) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The webhook {{ $labels.webhook }} does not take its messages."
