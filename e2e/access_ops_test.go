package e2e

func operationAccess(cast) []accessRow { return nil }
