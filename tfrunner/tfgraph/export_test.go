package tfgraph

type Builder = builder

var NewBuilder = newBuilder
