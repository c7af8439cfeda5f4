package contents

import (
	"context"
	"encoding/json"

	"github.com/mixwell/mixwell/internal/fit/target"
	"github.com/mixwell/mixwell/internal/stats/draws"
)

// Appender takes the draws of one phase of one chain.
type Appender = interface {
	Append(ctx context.Context, row []float64) error
	Flush(ctx context.Context) error
}

// Sink takes the variables and the draws of a fit.
type Sink interface {
	Put(ctx context.Context, name string, content []byte) error
	Appender(warmup bool, chain, width int) Appender
}

// Declare records a fit's variables, before any of their draws.
func Declare(ctx context.Context, sink Sink, onDemand []target.Array, variables ...[]draws.Variable) error {
	content, err := draws.Encode(variables...)
	if err == nil {
		err = sink.Put(ctx, VariablesEntry, content)
	}
	if err != nil || len(onDemand) == 0 {
		return err
	}
	content, err = json.Marshal(onDemand)
	if err != nil {
		return err
	}
	return sink.Put(ctx, OnDemandEntry, content)
}

// DeclareTarget records a target's program, if it was generated, and its variables after an algorithm's leading columns.
func DeclareTarget(ctx context.Context, t *target.Target, sink Sink, leading []string) (*target.Layout, error) {
	if t.Generated != "" {
		if err := sink.Put(ctx, ProgramEntry, []byte(t.Generated)); err != nil {
			return nil, err
		}
	}
	layout := t.Layout(leading)
	return layout, Declare(ctx, sink, t.OnDemand, layout.Leading, t.Variables)
}

// Decode reads what [Declare] wrote, if it got that far.
func Decode(variablesJSON, onDemandJSON []byte) (variables []draws.Variable, onDemand []target.Array, err error) {
	if variablesJSON != nil {
		variables, err = draws.Decode(variablesJSON)
	}
	if err == nil && onDemandJSON != nil {
		err = json.Unmarshal(onDemandJSON, &onDemand)
	}
	return variables, onDemand, err
}
