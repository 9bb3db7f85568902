package plan

import "github.com/oyako-net/oyako/internal/codec/schema"

// Attachment derives one component of a seat's entity from the same component of the seat's parent.
type Attachment struct {
	Pose *Component
	// Place writes a whole value to out.
	Place func(out, parent, seat *schema.Value)
}

// Attachment returns how a seat derives a pose, or nil if it does not.
func (p *ComponentSpec) Attachment(pose *Component) *Attachment {
	for i := range p.Attachments {
		if p.Attachments[i].Pose == pose {
			return &p.Attachments[i]
		}
	}
	return nil
}
