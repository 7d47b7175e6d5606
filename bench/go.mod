module github.com/newslett/newslett/bench

go 1.26.8

require (
	github.com/newslett/newslett v0.0.0
	github.com/newslett/newslett/e2e v0.0.0
)

replace (
	github.com/newslett/newslett => ../
	github.com/newslett/newslett/e2e => ../e2e
)
