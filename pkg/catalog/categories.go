package catalog

import (
	"maps"

	"github.com/newslett/newslett/pkg/article"
	"github.com/newslett/newslett/pkg/auth"
)

// Categories returns those that each source is filed under: by the operator, or
// if the operator does not follow it, by the members who do.
func (c *Catalog) Categories() map[article.SourceID][]string {
	c.mu.Lock()
	defer c.mu.Unlock()
	operators, members := map[article.SourceID][]string{}, map[article.SourceID][]string{}
	for owner, follows := range c.byOwner {
		filed := members
		if owner == auth.Operator {
			filed = operators
		}
		for _, f := range follows {
			filed[f.Source] = append(filed[f.Source], f.Categories()...)
		}
	}
	maps.Copy(members, operators)
	return members
}
