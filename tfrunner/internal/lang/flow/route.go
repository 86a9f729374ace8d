package flow

// A Route says what happens to a value on its way into an expression. By the zero Route it arrives as it is.
type Route struct {
	Influence Influence
	Text      Text
	// Sensitive means that the module calls it secret on the way: by sensitive(), or by a variable or an output.
	Sensitive bool
	// Conditional means that it passes a choice on the way, and so may not arrive at all.
	Conditional bool
	// Embedded means that it becomes a part of a text, as in a template or a JSON document.
	Embedded bool
	// Relayed, in the result of [Origins], means that it goes into an argument of an object, and is read from there.
	Relayed bool

	// AllBranches makes a trace follow those that are sure not to be taken too, as Terraform's marks do.
	AllBranches bool
}

// An Influence says how a value bears on the result.
type Influence uint8

// The influences.
const (
	Copied   Influence = iota // it shows there unchanged
	Picked                    // it is among values that the expression picks from, and shows unchanged if it is picked
	Compared                  // the expression tests it for equality
	Computed                  // the expression makes another value of it
)

// Text says how much of a value can be read from the result.
type Text uint8

// The fates of a text.
const (
	Whole     Text = iota
	Recoded        // once, in a common way such as base64 or JSON
	Garbled        // in any other way, such as by upper or substr
	Concealed      // it only decides, or is hashed, or the module calls it nonsensitive
)

// Below the point at which a value is called secret, any change to the text makes a secret that only Terraform knows.
func (r Route) changing(text Text) Route {
	if r.Sensitive || text == Recoded && r.Text == Recoded {
		text = Garbled
	}
	r.Text, r.Embedded = max(r.Text, text), true
	return r
}

func (r Route) computing(text Text) Route {
	r.Influence, r.Text = Computed, r.changing(text).Text
	return r
}

func (r Route) amongOthers() Route {
	r.Influence, r.Conditional = max(r.Influence, Picked), true
	return r
}

// within returns the route of a member of a collection, of which the part is selected.
func (r Route) within(part Part) Route {
	conditional := r.Conditional || len(part) > 0
	r = r.amongOthers()
	r.Conditional = conditional
	return r
}

func (r Route) secretIf(secret bool) Route {
	r.Sensitive = r.Sensitive || secret && r.Text != Concealed
	return r
}

// These are the routes of a key, and of a condition.
var (
	compared = Route{Influence: Compared, Text: Concealed, Conditional: true}
	deciding = Route{Influence: Computed, Text: Concealed, Conditional: true}
)
