module github.com/hardy/hardy/internal/bench

go 1.26.0

require (
	github.com/kaptinlin/jsonrepair v0.2.15
	github.com/hardy/hardy v0.0.0
)

require github.com/go-json-experiment/json v0.0.0-20251027170946-4849db3c2f7e // indirect

replace github.com/hardy/hardy => ../..
