package policy

import (
	"errors"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"
	"go.yaml.in/yaml/v3"
)

// The cost limit. With the constructs that inspector refuses, it bounds an expression's time and memory.
const (
	maxNodes     = 1000
	memoryBudget = 100_000
)

// expression is compiled and type-checked.
type expression struct {
	source  string
	line    int
	needs   needs
	program *vm.Program
}

func (x *expression) run(e *env) (any, error) {
	machine := vm.VM{MemoryBudget: memoryBudget}
	result, err := machine.Run(x.program, e)
	if err != nil {
		return nil, failedAt(x.line, errors.New(exprMessage(err)))
	}
	return result, nil
}

// expression reads one from the file, and returns it with its syntax tree, or nil if it has mistakes.
func (l loader) expression(node *yaml.Node, what string, options ...expr.Option) (*expression, ast.Node) {
	var source string
	if !l.optional(node, what, &source) {
		return nil, nil
	}
	before := len(l.problems)
	report := func(offset int, message string) {
		line := node.Line
		if node.Style == yaml.LiteralStyle {
			runes := []rune(source)
			line += 1 + strings.Count(string(runes[:min(max(offset, 0), len(runes))]), "\n")
		}
		l.complain(line, "%s: %s", what, message)
	}
	reportError := func(err error) {
		offset := 0
		if located, ok := errors.AsType[*file.Error](err); ok {
			offset = located.From
		}
		report(offset, withNearestField(exprMessage(err)))
	}

	tree, err := parser.Parse(source)
	if err != nil {
		reportError(err)
		return nil, nil
	}
	ast.Walk(&tree.Node, inspector{l.set, report})
	if len(l.problems) > before {
		return nil, nil
	}
	x, err := compile(source, tree.Node, node.Line, options...)
	if err != nil {
		reportError(err)
		return nil, nil
	}
	return x, tree.Node
}

func compile(source string, tree ast.Node, line int, options ...expr.Option) (*expression, error) {
	options = append([]expr.Option{expr.Env(&env{}), expr.MaxNodes(maxNodes), expr.Patch(plainStrings{})}, options...)
	program, err := expr.Compile(source, options...)
	if err != nil {
		return nil, err
	}
	return &expression{strings.Join(strings.Fields(source), " "), line, needsIn(tree), program}, nil
}

// formula reads the expression that computes s.
func (l loader) formula(node *yaml.Node, s setting) *expression {
	x, _ := l.expression(node, s.what)
	if x == nil {
		return nil
	}
	// A number or a boolean is tried with a sample. Text can be judged only once it has been computed.
	var sample string
	switch t := x.program.Node().Type(); {
	case t.Kind() == reflect.String || t.Kind() == reflect.Interface:
		return x
	case t.Kind() == reflect.Bool:
		sample = "true"
	case t.Kind() == reflect.Int || t.Kind() == reflect.Float64:
		sample = "1"
	}
	if _, err := s.check(l.set.guard, sample); err != nil || sample == "" {
		l.complain(node.Line, "%s cannot take this expression's result, which is of type %v", s.what, x.program.Node().Type())
		return nil
	}
	return x
}

// plainStrings converts values of types such as classifier.Class, which expr would never find equal to a literal.
type plainStrings struct{}

func (plainStrings) Visit(node *ast.Node) {
	if t := (*node).Type(); t != nil && t.Kind() == reflect.String && t != reflect.TypeFor[string]() {
		ast.Patch(node, &ast.BuiltinNode{Name: "string", Arguments: []ast.Node{*node}})
	}
}

type visitor func(ast.Node)

func (v visitor) Visit(node *ast.Node) { v(*node) }

func needsIn(tree ast.Node) needs {
	var all needs
	failures, classes := 0, 0
	ast.Walk(&tree, visitor(func(node ast.Node) {
		switch name := pathOf(node); {
		case name == "failure":
			failures++
		case name == "failure.class":
			classes++
			all |= needClass
		case name != "" && !strings.Contains(name, ".") && needsOf[name] == 0:
			all |= needRest
		default:
			all |= needsOf[name]
		}
	}))
	if failures > classes {
		all |= needsOf["failure"]
	}
	return all
}

// pathOf returns a name such as "failure.class", or ".class" inside a loop, or "" for any other node.
func pathOf(node ast.Node) string {
	switch node := node.(type) {
	case *ast.IdentifierNode:
		return node.Value
	case *ast.MemberNode:
		if field, ok := node.Property.(*ast.StringNode); ok {
			return pathOf(node.Node) + "." + field.Value
		}
	}
	return ""
}

func exprMessage(err error) string {
	if located, ok := errors.AsType[*file.Error](err); ok {
		return located.Message
	}
	return err.Error()
}

var noSuchField = regexp.MustCompile(`^type (\S+) has no field (.+)$`)

// withNearestField rewords the type checker's complaint about a field, which names a Go type.
func withNearestField(message string) string {
	if m := noSuchField.FindStringSubmatch(message); m != nil {
		if fields := fieldsOf(reflect.TypeFor[env](), m[1]); len(fields) > 0 {
			return unknownName("field", m[2], fields)
		}
	}
	return message
}

// fieldsOf lists the fields of the named type, which is t or a type within it.
func fieldsOf(t reflect.Type, name string) []string {
	if t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return nil
	}
	fields := taggedFields(t, "expr")
	if t.String() == name {
		return slices.Sorted(maps.Keys(fields))
	}
	for _, field := range fields {
		if found := fieldsOf(field.Type, name); found != nil {
			return found
		}
	}
	return nil
}
