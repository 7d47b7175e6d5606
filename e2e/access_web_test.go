package e2e

func webAccess(cast) []accessRow {
	return []accessRow{
		{"GET /", "", "", [5]int{200, 200, 200, 200, 200}},
	}
}
