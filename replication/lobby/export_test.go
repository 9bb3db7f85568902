package lobby

// NewMemoryDirectory lets the nodes of a test share the default directory.
var NewMemoryDirectory = newMemoryDirectory
