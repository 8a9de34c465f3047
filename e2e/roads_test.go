package e2e

func init() {
	moreRights = append(moreRights, right{"GET /v1/route", "?from=17.72,83.3&to=17.73,83.3", nil, 200, everyCaller})
}
