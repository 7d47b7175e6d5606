package e2e

import (
	"github.com/newslett/newslett/pkg/api"
	"github.com/newslett/newslett/pkg/storetest"
)

func communityAccess(c cast) []accessRow {
	var spare api.Token
	storetest.Must(c.owner.t, c.owner.Call(c.owner.ctx, "POST", tokensPath, api.TokenRequest{Name: "spare", Scopes: []string{"read"}}, &spare))
	return []accessRow{
		{"POST ~/accounts", "", `{}`, [5]int{400, 400, 400, 400, 400}},
		{"POST ~/sessions", "", `{"userName":"owner","password":"` + password + `"}`, [5]int{200, 200, 200, 200, 200}},
		{"GET ~/sessions/link/{secret}", "~/sessions/link/x", "", [5]int{404, 404, 404, 404, 404}},
		{"GET ~/me", "", "", [5]int{401, 200, 200, 200, 200}},
		{"PATCH ~/me", "", `{}`, [5]int{401, 200, 200, 403, 403}},
		{"GET ~/interests", "", "", [5]int{401, 200, 200, 200, 200}},
		{"POST ~/invitations", "", "", [5]int{401, 403, 403, 403, 201}},
		{"GET ~/tokens", "", "", [5]int{401, 200, 200, 403, 200}},
		{"POST ~/tokens", "", `{"name":"a","scopes":["read"]}`, [5]int{401, 201, 201, 403, 201}},
		{"DELETE ~/tokens/{id}", "~/tokens/" + spare.ID, "", [5]int{401, 404, 204, 403, 404}},
		{"DELETE ~/sessions", "", "", [5]int{401, 204, 204, 403, 204}},
	}
}
