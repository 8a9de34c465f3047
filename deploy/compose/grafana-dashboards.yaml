apiVersion: 1
providers:
  - {name: tiffin, type: file, options: {path: /etc/dashboards}}
