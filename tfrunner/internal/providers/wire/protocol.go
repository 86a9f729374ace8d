package wire

import (
	"fmt"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

// A Method is a call of the Provider service, by its name in protocol 6.
type Method string

// The methods that are not simply passed on.
const (
	GetSchema          Method = "GetProviderSchema"
	GetIdentitySchemas Method = "GetResourceIdentitySchemas"
	GetMetadata        Method = "GetMetadata"
	GetFunctions       Method = "GetFunctions"
	CallFunction       Method = "CallFunction"
	ValidateProvider   Method = "ValidateProviderConfig"
	ValidateResource   Method = "ValidateResourceConfig"
	ValidateDataSource Method = "ValidateDataResourceConfig"
	ValidateEphemeral  Method = "ValidateEphemeralResourceConfig"
	Configure          Method = "ConfigureProvider"
	Stop               Method = "StopProvider"
	UpgradeState       Method = "UpgradeResourceState"
	MoveState          Method = "MoveResourceState"
	ImportState        Method = "ImportResourceState"
	ReadResource       Method = "ReadResource"
	PlanChange         Method = "PlanResourceChange"
	ApplyChange        Method = "ApplyResourceChange"
	ReadDataSource     Method = "ReadDataSource"
	OpenEphemeral      Method = "OpenEphemeralResource"
	CloseEphemeral     Method = "CloseEphemeralResource"
	PlanAction         Method = "PlanAction"
	InvokeAction       Method = "InvokeAction"
)

var namesIn5 = map[Method]string{
	GetSchema:          "GetSchema",
	ValidateProvider:   "PrepareProviderConfig",
	ValidateResource:   "ValidateResourceTypeConfig",
	ValidateDataSource: "ValidateDataSourceConfig",
	Configure:          "Configure",
	Stop:               "Stop",
}

// Validates reports whether m checks a configuration.
func (m Method) Validates() bool { return strings.HasPrefix(string(m), "Validate") }

// IgnoresConfiguration reports whether any instance of a provider gives the same answer to m.
func (m Method) IgnoresConfiguration() bool {
	return m == CallFunction || m == GetFunctions || m == GetMetadata
}

// Diagnostics returns the field of m's response that holds them, for Configure and the calls that validate or are about an object.
func (m Method) Diagnostics() protowire.Number {
	switch m {
	case ValidateProvider, UpgradeState, MoveState, ImportState, ReadResource, ReadDataSource:
		return 2
	case ApplyChange:
		return 3
	case PlanChange:
		return 4
	default:
		return 1
	}
}

// A Protocol is a major version of the plugin protocol: 5 or 6.
type Protocol int

// Path returns the name under which gRPC knows m.
func (p Protocol) Path(m Method) string {
	name := string(m)
	if old, ok := namesIn5[m]; ok && p == 5 {
		name = old
	}
	return fmt.Sprintf("/tfplugin%d.Provider/%s", p, name)
}

// Method is the inverse of Path. It returns false for a method of another service.
func (p Protocol) Method(path string) (Method, bool) {
	name, ok := strings.CutPrefix(path, p.Path(""))
	for m, old := range namesIn5 {
		if p == 5 && name == old {
			return m, ok
		}
	}
	return Method(name), ok
}

// The fields of the response to GetSchema.
const (
	SchemaProvider     = 1
	SchemaResources    = 2
	SchemaDataSources  = 3
	SchemaDiagnostics  = 4
	SchemaCapabilities = 6
	SchemaEphemerals   = 8
	SchemaLists        = 9
	SchemaActions      = 11
)

// IdentitySchemas is the map of them in the response to GetIdentitySchemas.
const IdentitySchemas = 1

// The fields of an entry in a map.
const (
	Key   = 1
	Value = 2
)

const (
	diagnosticSeverity = 1
	diagnosticSummary  = 2
	diagnosticDetail   = 3
	severityError      = 1
	severityWarning    = 2
)

// Failure returns an error diagnostic.
func Failure(summary, detail string) Message {
	return Message{}.WithInt(diagnosticSeverity, severityError).
		With(diagnosticSummary, []byte(summary)).With(diagnosticDetail, []byte(detail))
}

// Warning returns a warning diagnostic.
func Warning(summary, detail string) Message {
	return Failure(summary, detail).WithInt(diagnosticSeverity, severityWarning) // the last value counts
}

// Err returns the first error among the diagnostics in the given field of m, or nil.
func (m Message) Err(diagnostics protowire.Number) error {
	for d := range m.All(diagnostics) {
		if d.Int(diagnosticSeverity) == severityError {
			return fmt.Errorf("%s: %s", d.Text(diagnosticSummary), d.Text(diagnosticDetail))
		}
	}
	return nil
}
