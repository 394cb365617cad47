package ingest

import (
	"strings"
	"time"

	"github.com/hardy/hardy/llm"
	"github.com/hardy/hardy/llm/catalog"
)

// A priceList remembers the catalog's answers, which change by the day at most.
type priceList map[catalog.Query]catalog.Entry

// lookup takes a model as "provider/name". It is priced as its maker sells it,
// since either tool may be pointed at any vendor.
func (p priceList) lookup(model, tier string, at time.Time) catalog.Entry {
	_, name, _ := strings.Cut(model, "/")
	q := catalog.Query{Model: name, Tier: tier, Time: at.Truncate(24 * time.Hour)}
	entry, ok := p[q]
	if !ok {
		entry = catalog.Lookup(q)
		p[q] = entry
	}
	return entry
}

func unpriced(u llm.Usage) llm.Usage {
	u.Cost, u.Priced = 0, false
	return u
}

// fastFactor is the list price of Claude's fast mode over the standard one.
func fastFactor(model string) float64 {
	if strings.Contains(model, "opus-4-6") || strings.Contains(model, "opus-4-7") {
		return 6
	}
	return 2
}
