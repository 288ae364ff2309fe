"""Who may decide a request: the policy model, the access check and the operator's rules."""
