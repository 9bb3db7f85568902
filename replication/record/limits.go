package record

// The limits of a file, which the writer keeps to and the reader insists on.
const (
	maxTickRate = 240
	maxTick     = 1 << 40
	maxHeader   = 4 << 20  // bytes, once decompressed
	maxBlock    = 64 << 20 // the same
	maxFrames   = 2048     // in a block
	maxEntities = 1 << 17  // in a frame
	maxValues   = 1 << 22  // in a frame, with each component counted as one more
	maxEvents   = 1 << 16  // in a frame
	maxLevels   = 64       // of those, changes of level
)

// maxArchetypes bounds the sets of components that frames may call for, each of which a world keeps for good.
const maxArchetypes = 4096
