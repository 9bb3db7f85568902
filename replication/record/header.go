package record

import (
	"fmt"
	"slices"

	"github.com/oyako-net/oyako/replication/record/format"
)

func checkHeader(h *format.Header) error {
	if h.SendRate < 1 || h.SendRate > h.TickRate || h.TickRate > maxTickRate {
		return fmt.Errorf("a tick rate of %d and a send rate of %d are impossible", h.TickRate, h.SendRate)
	}
	known := []format.Type{format.Bool, format.Int, format.Uint, format.Grid, format.Float32, format.Float64, format.Reference, format.Bytes, format.Binary, format.MessagePack}
	for _, c := range h.Components {
		for _, f := range c.Fields {
			if !slices.Contains(known, f.Type) {
				return fmt.Errorf("field %.60q of %.60q has the unknown type %.60q", f.Name, c.Name, f.Type)
			}
		}
	}
	return nil
}
