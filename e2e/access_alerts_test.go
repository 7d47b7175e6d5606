package e2e

import (
	"net/url"

	"github.com/newslett/newslett/pkg/api"
)

func alertAccess(c cast) []accessRow {
	saved := c.owner.alert(api.Alert{Name: "mine", Query: "tide", To: []api.Destination{{Type: api.ToDevice, Device: "owner.alerted"}}})
	at, delivery := "~/alerts/"+saved.ID, must(c.owner.TestAlert(c.owner.ctx, saved.ID, api.AlertTest{})).Deliveries[0].ID
	const body = `{"name":"a","query":"tide"}`
	return []accessRow{
		{"GET ~/search/report", "", "", [5]int{401, 200, 200, 200, 200}},
		{"GET ~/alerts", "", "", [5]int{401, 200, 200, 403, 200}},
		{"POST ~/alerts", "", body, [5]int{401, 201, 201, 403, 201}},
		{"GET ~/alerts/{id}", at, "", [5]int{401, 404, 200, 403, 404}},
		{"GET ~/alerts/{id}/articles", at + "/articles", "", [5]int{401, 404, 200, 200, 404}},
		{"GET ~/alerts/{id}/report", at + "/report", "", [5]int{401, 404, 200, 200, 404}},
		{"GET ~/alerts/{id}/deliveries", at + "/deliveries", "", [5]int{401, 404, 200, 403, 404}},
		{"POST ~/alerts/{id}/deliveries/{delivery}", at + "/deliveries/" + delivery, "", [5]int{401, 404, 202, 403, 404}},
		{"POST ~/alerts/{id}/test", at + "/test", "", [5]int{401, 404, 200, 403, 404}},
		{"GET ~/alerts/atom/{secret}", must(url.Parse(saved.AtomURL)).Path, "", [5]int{200, 200, 200, 200, 200}},
		{"POST ~/alerts/{id}/atom", at + "/atom", "", [5]int{401, 404, 200, 403, 404}},
		{"PUT ~/alerts/{id}", at, body, [5]int{401, 404, 200, 403, 404}},
		{"DELETE ~/alerts/{id}", at, "", [5]int{401, 404, 204, 403, 404}},
		{"GET ~/alerts/mail/{secret}", "~/alerts/mail/x", "", [5]int{404, 404, 404, 404, 404}},
		{"POST ~/alerts/mail/{secret}", "~/alerts/mail/x", "", [5]int{404, 404, 404, 404, 404}},
		{"GET ~/alerts/mail/{secret}/unsubscribe", "~/alerts/mail/x/unsubscribe", "", [5]int{404, 404, 404, 404, 404}},
		{"POST ~/alerts/mail/{secret}/unsubscribe", "~/alerts/mail/x/unsubscribe", "", [5]int{404, 404, 404, 404, 404}},
	}
}
