// Package contract is for tests: it checks JSON against the OpenAPI description.
package contract

import (
	"encoding/json"
	"errors"

	"github.com/danielgtaylor/huma/v2"
)

// Check reports where a text departs from a schema. A field that the description lacks counts too.
func Check(description *huma.OpenAPI, schema *huma.Schema, text []byte) error {
	for _, s := range description.Components.Schemas.Map() {
		s.AdditionalProperties = false
	}
	var value any
	if err := json.Unmarshal(text, &value); err != nil {
		return err
	}
	var result huma.ValidateResult
	huma.Validate(description.Components.Schemas, schema, huma.NewPathBuffer(nil, 0), huma.ModeReadFromServer, value, &result)
	return errors.Join(result.Errors...)
}
