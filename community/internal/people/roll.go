package people

import (
	"context"

	"github.com/newslett/newslett/pkg/api"
)

// Members returns a page of the accounts, for the operator.
func (p *People) Members(ctx context.Context, limit int, after string) (page api.Members, err error) {
	accounts, err := p.guard.Accounts.MembersAfter(ctx, after, limit+1)
	if err != nil {
		return page, err
	}
	if len(accounts) > limit {
		accounts, page.Next = accounts[:limit], &accounts[limit-1].Owner
	}
	owners := make([]string, len(accounts))
	for i, account := range accounts {
		owners[i] = account.Owner
	}
	cards, err := p.Cards(ctx, owners...)
	page.Members = []api.Member{}
	for _, account := range accounts {
		if m := cards[account.Owner]; m != nil {
			page.Members = append(page.Members, api.Member{UserName: m.UserName, FullName: m.FullName, Email: m.Email,
				Affiliation: m.Affiliation, Created: account.Created.UTC(), Disabled: account.Disabled})
		}
	}
	return page, err
}
