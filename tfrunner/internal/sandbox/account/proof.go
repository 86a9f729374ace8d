package account

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
)

// An Object is something that a sandbox made.
type Object struct {
	Address    string
	Provider   string // its address
	Block      string // tells the provider's blocks apart, since each may have an account of its own
	Attributes map[string]json.RawMessage
}

var (
	// An ARN with an account's number, or the path of an object in Azure or Google Cloud.
	namesAccount = regexp.MustCompile(`^arn:[^:]*:[^:]*:[^:]*:\d+:|^/subscriptions/|(^|/)projects/[^/]+/`)
	// A name that no two accounts share: an ARN, as of a bucket, a URL or a UUID.
	global = regexp.MustCompile(`^arn:|^https://|^[[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$`)
)

// identity returns a name of the object that a namesake in another account cannot have, or "".
// It also reports whether that name is tied to one account.
func (o Object) identity() (name string, ofAccount bool) {
	var metadata []struct{ UID string } // which a Kubernetes cluster gives
	if json.Unmarshal(o.Attributes["metadata"], &metadata) == nil && len(metadata) == 1 && metadata[0].UID != "" {
		return metadata[0].UID, true
	}
	for _, attribute := range []string{"arn", "self_link", "uid", "uuid", "id"} {
		var text string
		if json.Unmarshal(o.Attributes[attribute], &text) == nil && (namesAccount.MatchString(text) || global.MatchString(text)) {
			return text, namesAccount.MatchString(text)
		}
	}
	return "", false
}

var errNameless = errors.New("its objects have no ARN or other name that would tell them from namesakes")

// evidence is what one provider block showed of its objects.
type evidence struct {
	missing     string // the address of one that it did not find
	sameObject  bool   // it found one under its old identity
	sameAccount bool   // and that identity is tied to the account
}

// sameAccount fails unless what each of a provider's blocks sees now shows it to be in the account that it was in.
// An object that is missing counts as deleted only if the account is proved and the provider has not moved within it.
func sameAccount(provider string, then, now []Object, moved bool) error {
	found := map[string]Object{}
	for _, o := range now {
		found[o.Address] = o
	}
	var inOrder []*evidence
	byBlock := map[string]*evidence{}
	for _, o := range then {
		if o.Provider != provider {
			continue
		}
		if byBlock[o.Block] == nil {
			byBlock[o.Block] = &evidence{}
			inOrder = append(inOrder, byBlock[o.Block])
		}
		e := byBlock[o.Block]
		again, exists := found[o.Address]
		was, ofAccount := o.identity()
		switch is, _ := again.identity(); {
		case !exists:
			e.missing = o.Address
		case was == "":
		case is != was:
			return fmt.Errorf("it finds another object in place of %s", o.Address)
		default:
			e.sameObject, e.sameAccount = true, e.sameAccount || ofAccount
		}
	}
	var nameless error
	for _, e := range inOrder {
		switch {
		case e.missing != "" && (moved || !e.sameAccount):
			return fmt.Errorf("it does not find %s", e.missing)
		case !e.sameObject:
			nameless = errNameless
		}
	}
	return nameless
}
