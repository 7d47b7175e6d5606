package server

import (
	"cmp"
	"maps"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/auth"
)

func (route Route) operation() huma.Operation {
	operation := huma.Operation{Method: route.Method, Path: route.Path, OperationID: route.ID, Summary: route.Summary, DefaultStatus: route.Status}
	if route.Needs == "" {
		panic(route.ID + " does not say what it needs of its caller")
	}
	if route.Needs != auth.Open {
		operation.Security = []map[string][]string{{"token": {string(route.Needs)}}}
	}
	return operation
}

var pathParameter = regexp.MustCompile(`\{(\w+)\}`)

func (r *Router) describeRaw(route Route, raw Raw) {
	operation, text := route.operation(), &huma.Schema{Type: huma.TypeString}
	for _, found := range pathParameter.FindAllStringSubmatch(route.Path, -1) {
		operation.Parameters = append(operation.Parameters, &huma.Param{Name: found[1], In: "path", Required: true, Schema: text})
	}
	for _, name := range slices.Sorted(maps.Keys(raw.Query)) {
		operation.Parameters = append(operation.Parameters, &huma.Param{Name: name, In: "query", Description: raw.Query[name], Schema: text})
	}
	if raw.Takes != "" {
		operation.RequestBody = &huma.RequestBody{Required: true, Content: map[string]*huma.MediaType{raw.Takes: {Schema: text}}}
	}
	status := cmp.Or(route.Status, http.StatusOK)
	success := &huma.Response{Description: http.StatusText(status)}
	if raw.Shape != nil {
		success.Content = map[string]*huma.MediaType{cmp.Or(raw.Gives, "application/json"): {Schema: r.schemaOf(raw.Shape)}}
	} else if raw.Gives != "" {
		success.Content = map[string]*huma.MediaType{raw.Gives: {Schema: text}}
	}
	operation.Responses = map[string]*huma.Response{
		strconv.Itoa(status): success,
		"default":            {Description: "Error", Content: map[string]*huma.MediaType{problemType: {Schema: r.schemaOf(api.Problem{})}}},
	}
	r.OpenAPI().AddOperation(&operation)
}

func (r *Router) schemaOf(value any) *huma.Schema {
	return r.OpenAPI().Components.Schemas.Schema(reflect.TypeOf(value), true, "")
}
