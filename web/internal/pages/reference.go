package pages

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/newslett/newslett/pkg/api"
)

// openAPI is as much of the document as the reference shows.
type openAPI struct {
	Paths      map[string]map[string]operation
	Components struct{ Schemas map[string]*schema }
}

type operation struct {
	OperationID, Summary string
	Security             []map[string][]string
	Parameters           []struct {
		Name, In, Description string
		Required              bool
		Schema                *schema
	}
	RequestBody content
	Responses   map[string]content
}

type content struct {
	Content map[string]struct{ Schema *schema }
}

type schema struct {
	Ref string `json:"$ref"`
	// Type is a name, or a list of names with null last.
	Type                any
	Format, Description string
	Items               *schema
	Properties          map[string]*schema
	Required            []string
}

// named returns the shared schema that a value is, or is a list of.
func (s *schema) named() string {
	switch {
	case s == nil:
		return ""
	case s.Ref != "":
		return path.Base(s.Ref)
	}
	return s.Items.named()
}

func (s *schema) String() string {
	switch {
	case s == nil:
		return "any"
	case s.Items != nil:
		return s.Items.String() + "[]"
	case strings.HasPrefix(s.Format, "date"):
		return s.Format
	}
	kind := s.Type
	if kinds, several := kind.([]any); several && len(kinds) > 0 {
		kind = kinds[0]
	}
	name, _ := kind.(string)
	return cmp.Or(s.named(), name, "any")
}

type referencePage struct {
	Groups  []choice
	Group   string
	Calls   []referenceCall
	Objects []referenceObject
}

type referenceCall struct {
	ID, Method, Path, Summary, Scope string
	Parameters                       []referenceField
	// Bodies is what it takes, and what it gives for each status.
	Bodies []referenceField
}

type referenceObject struct {
	Name   string
	Fields []referenceField
}

type referenceField struct {
	Name, Type, Description string
	// Object names the schema that the type links to.
	Object   string
	Required bool
}

// referenceGroups sorts calls by the first word of their path. One that no group names is the server's.
var referenceGroups = []struct{ name, words string }{
	{"Search", "search articles query subscribe"},
	{"Feeds", "feed"},
	{"Alerts", "alerts atom confirm unsubscribe"},
	{"Notifier", "notifications channels publish"},
	{"Accounts", "accounts sessions me interests invitations tokens members"},
	{"Community", "friends people walls timeline posts pictures chats likes recommendations"},
	{"Server", ""},
}

func groupOf(route string) (name string) {
	word, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(route, api.Prefix), "/"), "/")
	for _, group := range referenceGroups {
		if name = group.name; slices.Contains(strings.Fields(group.words), word) {
			break
		}
	}
	return name
}

func apiReference(v *visit) error {
	var document openAPI
	if err := v.api.Call(v.ctx, "GET", api.Prefix+"/openapi.json", nil, &document); err != nil {
		return err
	}
	page, counts := referencePage{Group: cmp.Or(v.field("group"), referenceGroups[0].name)}, map[string]int{}
	objects := map[string]referenceObject{}
	for _, route := range slices.Sorted(maps.Keys(document.Paths)) {
		group := groupOf(route)
		counts[group] += len(document.Paths[route])
		for _, method := range []string{"get", "post", "put", "patch", "delete"} {
			if op, exists := document.Paths[route][method]; exists && group == page.Group {
				call := op.describe(strings.ToUpper(method), route)
				page.Calls = append(page.Calls, call)
				document.collect(objects, call.Bodies)
			}
		}
	}
	if page.Calls == nil {
		return errNoPage
	}
	for _, group := range referenceGroups {
		if counts[group.name] > 0 {
			page.Groups = append(page.Groups, choice{group.name, link("/tools/api", "group", group.name), counts[group.name], group.name == page.Group})
		}
	}
	page.Objects = slices.SortedFunc(maps.Values(objects), func(a, b referenceObject) int { return strings.Compare(a.Name, b.Name) })
	return v.show("reference", page)
}

func (op operation) describe(method, route string) referenceCall {
	call := referenceCall{ID: op.OperationID, Method: method, Path: route, Summary: op.Summary, Bodies: op.RequestBody.describe("Takes")}
	for _, needs := range op.Security {
		call.Scope = strings.Join(needs["token"], ", ")
	}
	for _, p := range op.Parameters {
		call.Parameters = append(call.Parameters, referenceField{Name: p.Name, Type: p.Schema.String(), Description: p.Description, Required: p.Required})
	}
	for _, status := range slices.Sorted(maps.Keys(op.Responses)) {
		if bodies := op.Responses[status].describe("Gives " + status); bodies == nil {
			call.Bodies = append(call.Bodies, referenceField{Name: "Gives " + status})
		} else if status != "default" { // errors are all alike, and described once
			call.Bodies = append(call.Bodies, bodies...)
		}
	}
	return call
}

func (c content) describe(label string) (bodies []referenceField) {
	for _, mediaType := range slices.Sorted(maps.Keys(c.Content)) {
		s := c.Content[mediaType].Schema
		bodies = append(bodies, referenceField{Name: label, Type: s.String(), Object: s.named(), Description: mediaType})
	}
	return bodies
}

// collect adds the objects that some fields name, and those that these name in turn.
func (d *openAPI) collect(objects map[string]referenceObject, fields []referenceField) {
	for _, field := range fields {
		s := d.Components.Schemas[field.Object]
		if _, collected := objects[field.Object]; s == nil || collected {
			continue
		}
		object := referenceObject{Name: field.Object}
		for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
			p := s.Properties[name]
			object.Fields = append(object.Fields, referenceField{name, p.String(), p.Description, p.named(), slices.Contains(s.Required, name)})
		}
		objects[object.Name] = object
		d.collect(objects, object.Fields)
	}
}
