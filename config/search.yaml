search: {}
