package advice

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	quantity   = regexp.MustCompile(`(\$?)(\d+(?:,\d{3})*)(\.\d+)?( ?%|[kKMB]\b| (?:thousand|million|billion)\b)?`)
	identifier = regexp.MustCompile(`[\w.:]*(?:[A-Za-z_]-?\d|\d-\w+-\w|\d:\d)[\w.:-]*`) // of a model, a session or a date
	scales     = map[string]float64{"": 1, "%": 0.01, "k": 1e3, "K": 1e3, "thousand": 1e3, "M": 1e6, "million": 1e6, "B": 1e9, "billion": 1e9}
)

// Unsupported returns the numbers in a model's advice that no tool result
// bears out, even when rounded. It lets whole numbers up to ten
// pass, and cannot tell whether a number is quoted for the right thing.
func Unsupported(advice string, results []string) []string {
	var known []float64
	for _, result := range results {
		for _, q := range quantities(result) {
			known = append(known, q.value)
		}
	}
	var unsupported []string
	for _, q := range quantities(advice) {
		near := func(v float64) bool { return math.Abs(v-q.value) <= q.precision/2*(1+1e-9) }
		if !q.small && !slices.ContainsFunc(known, near) && !slices.Contains(unsupported, q.text) {
			unsupported = append(unsupported, q.text)
		}
	}
	return unsupported
}

type amount struct {
	text             string
	value, precision float64
	small            bool
}

func quantities(text string) []amount {
	var amounts []amount
	text = identifier.ReplaceAllString(strings.ReplaceAll(text, `":`, `" `), " ")
	for _, m := range quantity.FindAllStringSubmatch(text, -1) {
		whole, fraction, scale := strings.ReplaceAll(m[2], ",", ""), m[3], scales[strings.TrimSpace(m[4])]
		value, err := strconv.ParseFloat(whole+fraction, 64)
		if err != nil {
			value = math.Inf(1) // too long to be true
		}
		precision := math.Pow10(-max(0, len(fraction)-1))
		if fraction == "" && len(whole) > 3 { // 12,000 may stand for 12,345
			precision = math.Pow10(len(whole) - max(2, len(strings.TrimRight(whole, "0"))))
		}
		amounts = append(amounts, amount{m[0], value * scale, precision * scale, m[0] == fmt.Sprint(int(value)) && value <= 10})
	}
	return amounts
}
