package account

import (
	"cmp"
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
	CutOff     bool // its create was, so it is never called destroyed for being absent
}

// A Sight is what the providers show now.
type Sight struct {
	Objects  []Object          // those that they find
	Accounts map[string]string // by block, the number of the account that it is in, where it tells
}

var (
	arnAccount = regexp.MustCompile(`^arn:[^:]*:[^:]*:[^:]*:(\d+):`)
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
		if text := o.text(attribute); namesAccount.MatchString(text) || global.MatchString(text) {
			return text, namesAccount.MatchString(text)
		}
	}
	return "", false
}

// AccountNumber returns the one in the object's ARN, or "".
func (o Object) AccountNumber() string {
	name, _ := o.identity()
	if match := arnAccount.FindStringSubmatch(name); match != nil {
		return match[1]
	}
	return ""
}

// resembles reports whether no string is set to one value in o, and to another in other.
func (o Object) resembles(other Object) bool {
	for name := range o.Attributes {
		if was, is := o.text(name), other.text(name); was != "" && is != "" && was != is {
			return false
		}
	}
	return true
}

// text returns an attribute if it is a string, or else "".
func (o Object) text(name string) (text string) {
	_ = json.Unmarshal(o.Attributes[name], &text) // no other value is wanted
	return text
}

var errNameless = errors.New("its objects have no ARN or other name that would tell them from namesakes")

// A testimony is what one provider block showed of its objects. Each string is the address of one such object.
type testimony struct {
	missing  string // it did not find it
	cutOff   string // likewise, but it may never have been made
	replaced string // it found one with another identity
	foreign  string // the block, or what it found, is in another account
	altered  string // it has no identity, and is not as it was left

	alike       bool // it found one with no identity as it was left
	sameObject  bool // it found one under its old identity
	sameAccount bool // that identity is tied to the account, or the block names the account of an object
}

// evidence holds the testimony of each block of one provider.
type evidence []*testimony

func weigh(then []Object, now Sight) (all evidence) {
	found := map[string]Object{}
	for _, o := range now.Objects {
		found[o.Address] = o
	}
	byBlock := map[string]*testimony{}
	for _, o := range then {
		if byBlock[o.Block] == nil {
			byBlock[o.Block] = &testimony{}
			all = append(all, byBlock[o.Block])
		}
		again, exists := found[o.Address]
		byBlock[o.Block].add(o, again, exists, now.Accounts[o.Block])
	}
	return all
}

func (t *testimony) add(o, again Object, exists bool, account string) {
	was, ofAccount := o.identity()
	switch is, _ := again.identity(); {
	case !exists && o.CutOff:
		t.cutOff = o.Address
	case !exists:
		t.missing = o.Address
	case was == "" && o.resembles(again):
		t.alike = true
	case was == "":
		t.altered = o.Address
	case is != was:
		t.replaced = o.Address
	default:
		t.sameObject, t.sameAccount = true, t.sameAccount || ofAccount
	}
	if was, is := o.AccountNumber(), cmp.Or(account, again.AccountNumber()); was != "" && is == was {
		t.sameAccount = true
	} else if was != "" && is != "" {
		t.foreign = o.Address
	}
}

// refute fails if a block shows that it is elsewhere. That is all that is asked where nothing has changed.
func (all evidence) refute() error {
	for _, t := range all {
		switch {
		case t.sameAccount:
		case t.replaced != "" && (t.foreign != "" || !t.sameObject):
			return fmt.Errorf("it finds another object in place of %s", t.replaced)
		case t.foreign != "":
			return fmt.Errorf("it does not find %s, and is in another account than that object's ARN names", t.foreign)
		}
	}
	return nil
}

// support fails if a block has objects that it does not find as they were left, and none that it does.
func (all evidence) support() error {
	for _, t := range all {
		switch {
		case t.replaced != "" && !t.sameObject:
			return fmt.Errorf("it finds another object in place of %s", t.replaced)
		case t.alike || t.sameObject || t.sameAccount:
		case t.missing != "":
			return fmt.Errorf("it does not find %s", t.missing)
		case t.altered != "":
			return fmt.Errorf("it finds other values in %s, which may be a namesake", t.altered)
		}
	}
	return nil
}

// prove fails unless each block shows itself to be in the account that it was in.
// An object that is missing counts as deleted only if the account is proved and the provider has not moved within it.
func (all evidence) prove(moved bool) (nameless error) {
	for _, t := range all {
		switch missing := cmp.Or(t.missing, t.cutOff); {
		case t.replaced != "":
			return fmt.Errorf("it finds another object in place of %s", t.replaced)
		case missing != "" && (moved || !t.sameAccount):
			return fmt.Errorf("it does not find %s", missing)
		case !t.sameObject && (moved || !t.sameAccount):
			nameless = errNameless
		}
	}
	return nameless
}
