madgraph: {}
