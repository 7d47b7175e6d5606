package e2e

func alertAccess(cast) []accessRow { return nil }
