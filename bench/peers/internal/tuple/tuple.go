package tuple

//go:generate go tool msgp -io=false -tests=false
//msgp:tuple Row

// Row has the fields of crowd.Row.
type Row struct {
	ID                uint32
	X, Y, VX, VY      float32
	Heading           uint16
	Health, Animation uint8
}

// Rows is a tick's message.
type Rows []Row
