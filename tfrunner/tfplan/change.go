package tfplan

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/terraformrunner/terraform-runner/tfrunner/tfaddr"
)

// Action is what a plan does to an object. An action that this package does not
// know keeps Terraform's verbs, joined by commas, and counts as a destroy.
type Action string

// The actions. Move and Import mean that nothing else happens: an object that
// is moved and updated has the action Update and a [Change.PreviousAddress].
const (
	NoOp            Action = "no-op"
	Create          Action = "create"
	Update          Action = "update"
	Replace         Action = "replace" // in either order; see Change.CreateBeforeDestroy
	Delete          Action = "delete"
	Read            Action = "read"   // a data source that is read during apply
	Forget          Action = "forget" // dropped from the state, but left alive
	ForgetAndCreate Action = "forget-and-create"
	Move            Action = "move"
	Import          Action = "import"
	Invoke          Action = "invoke" // see Plan.Invocations
)

// readAction returns the action for a list of Terraform's verbs, or "" if there are none.
func readAction(doc *document, list span) (action Action, createFirst bool) {
	if doc.first(list) != '[' {
		return "", false
	}
	verbs := make([]byte, 0, 32)
	for verb := range doc.items(list) {
		if doc.first(verb) != '"' {
			return "", false
		}
		if len(verbs) > 0 {
			verbs = append(verbs, ',')
		}
		verbs = append(verbs, doc.unquote(verb)...)
	}
	switch string(verbs) {
	case "no-op": // the commonest are named, so as to share their text
		return NoOp, false
	case "create":
		return Create, false
	case "delete,create":
		return Replace, false
	case "create,delete":
		return Replace, true
	case "forget,create", "create,forget":
		return ForgetAndCreate, false
	default:
		return Action(verbs), false
	}
}

// Change is what a plan does to one object: a resource instance, or a deposed
// object that shares its address. Treat it as read-only.
//
// An instance key can hold a secret. Printing or marshalling a Change masks it,
// as does [Change.Name]; the address fields are in clear.
type Change struct {
	Address         tfaddr.Address
	PreviousAddress tfaddr.Address // zero unless the object moves
	Trigger         tfaddr.Address // the resource that sets off an Invoke
	Deposed         string         // the key of a deposed object; empty for the live one
	Provider        string         // such as registry.terraform.io/hashicorp/aws
	Action          Action
	Reason          string // Terraform's action_reason, if any; fit for display only

	// Guess is why a mock had to guess the action, or "". The real provider might update the
	// object, replace it or leave it alone. See [Change.GuessErr].
	Guess string

	// Before and After hold the attributes. Each is null or absent where there is no object.
	Before, After Value

	CreateBeforeDestroy bool // a Replace makes the new object first
	Importing           bool
	Skipped             bool // the plan did not look at it, as under -target or after an error

	doc          *document
	replacePaths span
}

// Destroys reports whether the change deletes an object, as a replacement does.
func (c Change) Destroys() bool {
	switch c.Action {
	case NoOp, Create, Update, Read, Forget, ForgetAndCreate, Move, Import, Invoke:
		return false
	default:
		return true
	}
}

// Remains reports whether the state holds a live object at the address after apply.
func (c Change) Remains() bool {
	return c.Deposed == "" && c.Action != Delete && c.Action != Forget && c.Address.Mode != tfaddr.Action
}

// Name returns the address for display: secrets in its keys are masked, and a
// deposed object says so.
func (c Change) Name() string {
	name := c.secrets().maskAddress(c.Address)
	if c.Deposed != "" {
		name += " (deposed object " + c.Deposed + ")"
	}
	return name
}

func (c Change) secrets() *secrets {
	if c.doc == nil {
		return nil
	}
	return c.doc.secrets
}

// String describes the change in a line: "aws_instance.web: replace (forced by ami)".
func (c Change) String() string {
	var notes []string
	if c.CreateBeforeDestroy {
		notes = append(notes, "create before destroy")
	}
	if paths := c.forcedBy(); len(paths) > 0 {
		notes = append(notes, "forced by "+strings.Join(paths, ", "))
	} else if _, reason, ok := strings.Cut(c.Reason, "_"); ok && c.Action == Replace {
		notes = append(notes, strings.ReplaceAll(reason, "_", " "))
	}
	if !c.PreviousAddress.IsZero() {
		notes = append(notes, "moved from "+c.secrets().maskAddress(c.PreviousAddress))
	}
	if !c.Trigger.IsZero() {
		notes = append(notes, c.Reason+" of "+c.secrets().maskAddress(c.Trigger))
	}
	if c.Importing && c.Action != Import {
		notes = append(notes, "imported")
	}
	if c.Guess != "" {
		notes = append(notes, "a guess")
	}
	text := c.Name() + ": " + c.actionWord()
	if len(notes) > 0 {
		text += " (" + strings.Join(notes, "; ") + ")"
	}
	return text
}

// actionWord returns the action for display. Nobody knows whether a skipped object would change.
func (c Change) actionWord() string {
	if c.Skipped {
		return "not-planned"
	}
	return string(c.Action)
}

// Format prints the text of String for every verb, so that none shows a secret.
func (c Change) Format(f fmt.State, verb rune) { format(f, verb, c.String()) }

// MarshalJSON returns the change with its secrets masked.
func (c Change) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Address             string   `json:"address"`
		PreviousAddress     string   `json:"previous_address,omitempty"`
		Trigger             string   `json:"trigger,omitempty"`
		Deposed             string   `json:"deposed,omitempty"`
		Provider            string   `json:"provider"`
		Action              Action   `json:"action"`
		Reason              string   `json:"reason,omitempty"`
		Guess               string   `json:"guess,omitempty"`
		CreateBeforeDestroy bool     `json:"create_before_destroy,omitempty"`
		Importing           bool     `json:"importing,omitempty"`
		Skipped             bool     `json:"skipped,omitempty"`
		ReplacePaths        []string `json:"replace_paths,omitempty"`
		Before              Value    `json:"before"`
		After               Value    `json:"after"`
	}{
		c.secrets().maskAddress(c.Address), c.secrets().maskAddress(c.PreviousAddress), c.secrets().maskAddress(c.Trigger), c.Deposed, c.Provider,
		c.Action, c.Reason, c.Guess, c.CreateBeforeDestroy, c.Importing, c.Skipped, c.forcedBy(), c.Before, c.After,
	})
}
