package e2e

func operationAccess(cast) []accessRow {
	return []accessRow{{"GET /metrics", "", "", [5]int{401, 403, 403, 403, 200}}}
}
