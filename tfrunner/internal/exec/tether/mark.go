package tether

// MarkVariable names the environment variable that holds a [Mark].
const MarkVariable = "TFRUNNER_SANDBOX"

// A Mark identifies the processes that were started with it in their environment, and their descendants.
type Mark string
