package web

import (
	"cmp"
	"maps"
	"net/http"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/labstack/echo/v4"

	"github.com/mixwell/mixwell/fitcore"
	"github.com/mixwell/mixwell/fitcore/workflow"
	"github.com/mixwell/mixwell/internal/stan/data"
)

// commandResults are the results of the commands that print no route's answer.
var commandResults = map[string]reflect.Type{
	"fit":      reflect.TypeFor[fitcore.Summary](),
	"check":    reflect.TypeFor[workflow.Checked](),
	"design":   reflect.TypeFor[workflow.Design](),
	"density":  reflect.TypeFor[workflow.Densities](),
	"simulate": reflect.TypeFor[workflow.Recovery](),
	"bin":      reflect.TypeFor[FitList](),
}

// OpenAPI describes the HTTP API, from the route table and the Go types of its answers.
// Its extension x-commands has the schema of what a command prints with --format json.
func OpenAPI() *huma.OpenAPI {
	schemas := huma.NewMapRegistry("#/components/schemas/", schemaName())
	schemas.RegisterTypeAlias(reflect.TypeFor[fitcore.Number](), reflect.TypeFor[numberSchema]())
	schemas.RegisterTypeAlias(reflect.TypeFor[data.Value](), reflect.TypeFor[any]()) // Stan's JSON
	commands := map[string]*huma.Schema{}
	description := &huma.OpenAPI{
		OpenAPI: "3.1.0",
		Info:    &huma.Info{Title: "mixwell", Version: fitcore.Version(), Description: "Later versions may add routes, fields and codes of errors."},
		Components: &huma.Components{
			Schemas:         schemas,
			SecuritySchemes: map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}},
		},
		Security:   []map[string][]string{{"token": {}}},
		Extensions: map[string]any{"x-commands": commands},
	}
	for _, r := range apiRoutes() {
		operation := r.operation(schemas)
		description.AddOperation(operation)
		if r.api.command {
			commands[operation.OperationID] = schemas.Schema(r.api.answer, true, "")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(commandResults)) {
		commands[name] = schemas.Schema(commandResults[name], true, "")
	}
	for _, schema := range schemas.Map() {
		schema.AdditionalProperties = nil // so that a client made from it takes the fields of later versions
	}
	return description
}

func (s *Server) sendOpenAPI(c echo.Context) error {
	description := OpenAPI()
	description.Servers = []*huma.Server{{URL: cmp.Or(s.public.String(), "/")}}
	return c.JSON(http.StatusOK, description)
}

// schemaName names a type as Go does, with its package in front if another has that name.
func schemaName() func(reflect.Type, string) string {
	owners := map[string]reflect.Type{}
	return func(t reflect.Type, hint string) string {
		for t.Kind() == reflect.Pointer {
			t = t.Elem()
		}
		name := huma.DefaultSchemaNamer(t, hint)
		if owners[name] == nil && t.Kind() == reflect.Struct {
			owners[name] = t
		}
		if owners[name] != t {
			return path.Base(t.PkgPath()) + "." + name
		}
		return name
	}
}

func (r route) operation(schemas huma.Registry) *huma.Operation {
	content := func(mediaType string, t reflect.Type) map[string]*huma.MediaType {
		return map[string]*huma.MediaType{mediaType: {Schema: schemas.Schema(t, true, "")}}
	}
	operation := &huma.Operation{OperationID: r.api.id, Method: r.method, Summary: r.api.summary, Responses: map[string]*huma.Response{
		"default": {Description: "An error.", Content: content(echo.MIMEApplicationJSON, reflect.TypeFor[Problem]())},
	}}
	switch r.api.answer {
	case reflect.TypeFor[nothing]():
		operation.Responses["204"] = &huma.Response{Description: "Done."}
	case reflect.TypeFor[Event]():
		operation.Responses["200"] = &huma.Response{Description: "The data of each event.", Content: content(eventStream, r.api.answer)}
	default:
		operation.Responses["200"] = &huma.Response{Description: "The result.", Content: content(echo.MIMEApplicationJSON, r.api.answer)}
	}
	for segment := range strings.SplitSeq(r.path[1:], "/") {
		if name, ok := strings.CutPrefix(segment, ":"); ok {
			segment = "{" + name + "}"
			operation.Parameters = append(operation.Parameters, &huma.Param{Name: name, In: "path", Required: true, Schema: &huma.Schema{Type: huma.TypeString}})
		}
		operation.Path += "/" + segment
	}
	form := &huma.Schema{Type: huma.TypeObject, Properties: map[string]*huma.Schema{}}
	for _, field := range strings.Fields(r.api.fields) {
		name, schema := fieldSchema(field)
		if r.method == get {
			operation.Parameters = append(operation.Parameters, &huma.Param{Name: name, In: "query", Explode: new(true), Schema: schema})
		} else {
			form.Properties[name] = schema
		}
	}
	if len(form.Properties) > 0 {
		operation.RequestBody = &huma.RequestBody{Content: map[string]*huma.MediaType{echo.MIMEMultipartForm: {Schema: form}}}
	}
	return operation
}

// fieldSchema reads one of [endpoint.fields].
func fieldSchema(field string) (name string, schema *huma.Schema) {
	if item, ok := strings.CutSuffix(field, "[]"); ok {
		name, schema = fieldSchema(item)
		return name, &huma.Schema{Type: huma.TypeArray, Items: schema}
	}
	name, kind, _ := strings.Cut(field, ":")
	switch kind {
	case "file":
		return name, &huma.Schema{Type: huma.TypeString, Format: "binary", Description: "A file, or its text."}
	case "flag":
		return name, &huma.Schema{Type: huma.TypeInteger, Enum: []any{0, 1}}
	}
	return name, &huma.Schema{Type: cmp.Or(kind, huma.TypeString)}
}

// numberSchema stands for [fitcore.Number].
type numberSchema struct{}

func (numberSchema) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Description: "NaN is null.", OneOf: []*huma.Schema{
		{Type: huma.TypeNumber, Nullable: true}, {Type: huma.TypeString, Enum: []any{"Inf", "-Inf"}},
	}}
}

// Schema lists the codes, for [OpenAPI].
func (Code) Schema(huma.Registry) *huma.Schema {
	schema := &huma.Schema{Type: huma.TypeString}
	for _, kind := range errorKinds {
		schema.Enum = append(schema.Enum, string(kind.code))
	}
	return schema
}
