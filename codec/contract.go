package codec

import (
	"reflect"

	"github.com/oyako-net/oyako/codec/internal/entropy"
	"github.com/oyako-net/oyako/internal/delta"
	"github.com/oyako-net/oyako/internal/schema"
)

// Replication needs the compiler and the coder, but whatever this package exported for it
// would be promised to games as well. So they are handed to two contracts that only this
// module can import. Package internal/plan links this one for all who use them.
func init() {
	schema.Compile = compileSchema

	delta.FirstBook = (*entropy.Book)(nil)
	delta.NewTrainer = func() delta.Trainer { return new(entropy.Trainer) }
	delta.NewDefaults = entropy.NewDefaults
	delta.MaxBytes = entropy.MaxBytes
}

func compileSchema(t reflect.Type, opts schema.Options) (*schema.Schema, error) {
	table, err := compile(t, opts)
	return schema.New(table, table.fields, table.lanes, table.limits), err
}
