package tuple

import (
	"github.com/oyako-net/oyako/bench/internal/crowd"
	"github.com/oyako-net/oyako/bench/internal/mixed"
)

//go:generate go tool msgp -io=false -tests=false
//msgp:tuple Message BodyRow ShotRow PropRow ChestRow NameRow Item
//msgp:replace crowd.Row with:Row
//msgp:replace mixed.BodyRow with:BodyRow
//msgp:replace mixed.ShotRow with:ShotRow
//msgp:replace mixed.PropRow with:PropRow
//msgp:replace mixed.ChestRow with:ChestRow
//msgp:replace mixed.NameRow with:NameRow
//msgp:replace mixed.Item with:Item

// Message has the fields of mixed.Message, so a pointer to one converts to the other. So do the types below.
type Message struct {
	Despawned []uint32
	Walkers   []crowd.Row
	Bodies    []mixed.BodyRow
	Shots     []mixed.ShotRow
	Props     []mixed.PropRow
	Chests    []mixed.ChestRow
	Names     []mixed.NameRow
	Toggled   []uint32
}

// BodyRow has the fields of mixed.BodyRow.
type BodyRow struct {
	ID             uint32
	X, Y, Z        float32
	QX, QY, QZ, QW float32
}

// ShotRow has the fields of mixed.ShotRow.
type ShotRow struct {
	ID           uint32
	X, Y, VX, VY float32
	Damage       uint8
}

// PropRow has the fields of mixed.PropRow.
type PropRow struct {
	ID            uint32
	X, Y, Heading float32
	Model         uint8
}

// ChestRow has the fields of mixed.ChestRow.
type ChestRow struct {
	ID    uint32
	X, Y  float32
	Items []mixed.Item
}

// NameRow has the fields of mixed.NameRow.
type NameRow struct {
	ID, Target uint32
	Name       string
}

// Item has the fields of mixed.Item.
type Item struct {
	Type  uint16
	Count uint8
}
