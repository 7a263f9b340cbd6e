package store

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tangram-gen/tangram-gen/ir"
)

// A Charge is what one call, or one plan, takes of a budget.
type Charge struct {
	Budget
	Amount Amount
	Doubt  string // in words, why the amount cannot be counted; that needs approval as passing the cap does
	Waived bool   // an approval has allowed for passing this budget already
}

// An Overrun says why budgets make a call or a plan need approval.
type Overrun struct {
	Meters []Meter `json:"meters"`
	Text   string  `json:"text"` // which can follow "because"
}

// Error implements error.
func (o *Overrun) Error() string { return o.Text }

// Is makes it an [ErrNotApproved].
func (o *Overrun) Is(target error) bool { return target == ErrNotApproved }

// with adds the charge, if it has a doubt or passes the cap. The overrun may be nil.
func (o *Overrun) with(c Charge, spent Amount) *Overrun {
	var text string
	switch {
	case c.Waived:
		return o
	case c.Doubt != "":
		text = fmt.Sprintf("%s, and the budget is %v", c.Doubt, c.Budget)
	case spent.Plus(c.Amount).Over(c.Max):
		text = fmt.Sprintf("it takes %s, and %v of the budget of %v is left", c.Of(c.Amount), c.Max.minus(spent), c.Budget)
	default:
		return o
	}
	if o == nil {
		return &Overrun{[]Meter{c.Meter}, text}
	}
	return &Overrun{append(o.Meters, c.Meter), o.Text + "; " + text}
}

// And returns o with other, unless it has all of that one's meters already. Either may be nil.
func (o *Overrun) And(other *Overrun) *Overrun {
	switch {
	case o == nil:
		return other
	case other == nil || !slices.ContainsFunc(other.Meters, func(m Meter) bool { return !slices.Contains(o.Meters, m) }):
		return o
	}
	return &Overrun{slices.Concat(o.Meters, other.Meters), o.Text + "; " + other.Text}
}

// A ledger has what a meter has counted, by the end of each sixtieth of its period.
// An amount counts for a whole period after that end, so no window of that length passes the cap.
type ledger map[int64]Amount

func slotOf(m Meter, at int64) int64 {
	size := max(m.Per.Duration().Microseconds()/60, 1)
	return at - at%size + size
}

// total forgets what no longer counts.
func (l ledger) total(m Meter, at int64) (sum Amount) {
	maps.DeleteFunc(l, func(end int64, _ Amount) bool { return end+m.Per.Duration().Microseconds() <= at })
	for _, amount := range l {
		sum = sum.Plus(amount)
	}
	return sum
}

// counted names what a meter counts, whatever its period.
func (m Meter) counted() string { return strings.TrimSpace(string(m.Measure) + " " + m.Input) }

// A Payer is whose spending it is.
type Payer struct{ Subject, Connection string }

// changeLedgers locks the ledger of each charge, in the order in which all transactions do, and stores what change makes of it.
func (t *tx) changeLedgers(p Payer, charges []Charge, change func(Charge, ledger)) {
	inOrder := func(a, b Charge) int { return strings.Compare(a.counted()+string(a.Per), b.counted()+string(b.Per)) }
	for _, c := range slices.SortedFunc(slices.Values(charges), inOrder) {
		l := ledger{}
		t.get(jsonColumn{&l}, `INSERT INTO spending VALUES ($1, $2, $3, $4, $5, $6)
			ON CONFLICT (subject, connection, counted, period) DO UPDATE SET changed_at = $5 RETURNING ledger`,
			p.Subject, p.Connection, c.counted(), string(c.Per), now(), []byte("{}"))
		change(c, l)
		t.exec("UPDATE spending SET ledger = $1 WHERE subject = $2 AND connection = $3 AND counted = $4 AND period = $5",
			[]byte(ir.Marshal(l)), p.Subject, p.Connection, c.counted(), string(c.Per))
	}
}

// spend counts the charges, whether or not they fit, and returns nil if they do.
func (t *tx) spend(p Payer, charges []Charge, at int64) (over *Overrun) {
	t.changeLedgers(p, charges, func(c Charge, l ledger) {
		over = over.with(c, l.total(c.Meter, at))
		l[slotOf(c.Meter, at)] = l[slotOf(c.Meter, at)].Plus(c.Amount)
	})
	return over
}

// refund takes back charges that were spent at the given time.
func (t *tx) refund(p Payer, charges []Charge, at int64) {
	t.changeLedgers(p, charges, func(c Charge, l ledger) {
		l[slotOf(c.Meter, at)] = l[slotOf(c.Meter, at)].minus(c.Amount)
	})
}

// SpendAfter counts what has been taken already, such as the bytes of a response. It returns nil if that fitted.
func (s *Store) SpendAfter(ctx context.Context, p Payer, charges []Charge) (over *Overrun, err error) {
	err = s.write(ctx, func(t *tx) error {
		over = t.spend(p, charges, now())
		return nil
	})
	return over, err
}

// carrySpending starts each meter that is new to the subject's grant with the most that has been counted of the same thing over any period.
func (t *tx) carrySpending(g *Grant, held []Budget) {
	var fresh []Charge
	for _, b := range g.Budgets {
		if !hasMeter(held, b.Meter) {
			fresh = append(fresh, Charge{Budget: b})
		}
	}
	at := now()
	t.changeLedgers(g.Payer(), fresh, func(c Charge, own ledger) {
		for period := range periods {
			other := ledger{}
			t.get(jsonColumn{&other}, "SELECT ledger FROM spending WHERE subject = $1 AND connection = $2 AND counted = $3 AND period = $4",
				g.Subject, g.Connection, c.counted(), string(period))
			if other.total(c.Meter, at).Over(own.total(c.Meter, at)) {
				clear(own)
				for end, amount := range other { // a longer period's last slot ends in the future
					end = min(end, slotOf(c.Meter, at))
					own[end] = own[end].Plus(amount)
				}
			}
		}
	})
}

func hasMeter(budgets []Budget, m Meter) bool {
	return slices.ContainsFunc(budgets, func(b Budget) bool { return b.Meter == m })
}

// Spending is what has been spent, as it was at one moment.
type Spending struct {
	at      int64
	ledgers map[ledgerKey]ledger
}

type ledgerKey struct {
	Payer
	counted string
	per     Period
}

// Spending returns that of a subject, or of all for "".
func (s *Store) Spending(ctx context.Context, subject string) (Spending, error) {
	found := Spending{now(), map[ledgerKey]ledger{}}
	_, err := all(ctx, s, func(row scanner, _ *struct{}) error {
		key, l := ledgerKey{}, ledger{}
		err := row.Scan(&key.Subject, &key.Connection, &key.counted, &key.per, jsonColumn{&l})
		found.ledgers[key] = l
		return err
	}, "SELECT subject, connection, counted, period, ledger FROM spending WHERE $1 = '' OR subject = $1", subject)
	return found, err
}

func (s Spending) on(p Payer, m Meter) Amount {
	return maps.Clone(s.ledgers[ledgerKey{p, m.counted(), m.Per}]).total(m, s.at)
}

// A Balance is a budget with what has been spent of it. Approved calls can take that past the cap.
type Balance struct {
	Budget
	Spent Amount `json:"spent"`
}

// Balances returns one for each of g's budgets.
func (s Spending) Balances(g *Grant) (balances []Balance) {
	for _, b := range g.Budgets {
		balances = append(balances, Balance{b, s.on(g.Payer(), b.Meter)})
	}
	return balances
}

// Overrun adds to over, which may be nil, those of the charges that would not fit.
func (s Spending) Overrun(over *Overrun, p Payer, charges []Charge) *Overrun {
	for _, c := range charges {
		over = over.with(c, s.on(p, c.Meter))
	}
	return over
}
