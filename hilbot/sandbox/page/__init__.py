"""The browser page. Its HTML, CSS and JavaScript are in static/."""
