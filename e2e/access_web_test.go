package e2e

func webAccess(cast) []accessRow {
	return []accessRow{
		{"GET /", "", "", [5]int{200, 200, 200, 200, 200}},
		{"GET ~/feed/health", "", "", [5]int{401, 200, 200, 200, 200}},
		{"POST ~/feed/preview", "", `{}`, [5]int{401, 400, 400, 403, 400}},
	}
}
