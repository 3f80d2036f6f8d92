package policy

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"math/big"
	"slices"
	"strings"

	"github.com/itchyny/gojq"
	"go.yaml.in/yaml/v3"

	"audit-logger/internal/config"
	"audit-logger/internal/log/record"
	"audit-logger/internal/plain"
)

// answer is ordered so that min is "and", and max is "or".
type answer int

const (
	no answer = iota
	unsure
	yes
)

func (a answer) not() answer { return yes - a }

func answerOf(b bool) answer {
	if b {
		return yes
	}
	return no
}

// unanimous returns the answer that all items give. It is unsure if they differ, and no if there are none.
func unanimous[T any](items iter.Seq[T], test func(T) answer) answer {
	all, first := no, true
	for item := range items {
		a := test(item)
		if !first && a != all {
			return unsure
		}
		all, first = a, false
	}
	return all
}

// The operators of a clause.
const (
	opOneOf    = "one_of"
	opNotOneOf = "not_one_of"
	opContains = "contains"
	opEq       = "eq"
	opGt       = "gt"
	opGte      = "gte"
	opLt       = "lt"
	opLte      = "lte"
)

var operators = []string{opOneOf, opNotOneOf, opContains, opEq, opGt, opGte, opLt, opLte}

func isOperator(name string) bool { return slices.Contains(operators, name) }

// compares reports whether an operator puts numbers in order.
func compares(operator string) bool {
	return operator == opGt || operator == opGte || operator == opLt || operator == opLte
}

// condition holds when all of its clauses do.
type condition []clause

type clause struct {
	operator string
	operands []operand
}

// operand is a value in a policy.
type operand struct {
	text   string     // a scalar as it was spelled, so that +15550100 and 007 stay ids
	number *big.Float // if YAML reads it as a number
	tree   any        // a list or a mapping
}

// members returns a mapping's entries, with merges applied.
func members(node *yaml.Node, what string) (entries map[string]yaml.Node, err error) {
	if resolve(node).Kind != yaml.MappingNode {
		return nil, config.AtLine(node, fmt.Errorf(`%s takes "name: value" lines`, what))
	}
	if err := node.Decode(&entries); err != nil {
		return nil, config.AtLine(node, fmt.Errorf("%s has a name twice, or one that is not text", what))
	}
	return entries, nil
}

// parseCondition reads a value, a list or a mapping of operators. Only an argument can equal a list or a mapping.
func parseCondition(node *yaml.Node, isParam bool, note noter) (c condition, err error) {
	if resolve(node).Kind != yaml.MappingNode {
		one, err := parseClause(opOneOf, node, isParam)
		if err == nil && isParam && resolve(node).Kind == yaml.SequenceNode {
			var whole operand
			whole, err = parseOperand(node, true)
			one.operands = append(one.operands, whole)
		}
		return condition{one}, err
	}
	entries, err := members(node, "a condition")
	if err != nil {
		return nil, err
	}
	names := slices.Sorted(maps.Keys(entries))
	choices := strings.Join(operators, ", ")
	if isParam && !slices.ContainsFunc(names, isOperator) {
		note("line %d has no operator (%s), so the argument is compared with that object", node.Line, choices)
		whole, err := parseClause(opEq, node, true)
		return condition{whole}, err
	}
	for _, name := range names {
		value := entries[name]
		if !isOperator(name) {
			return nil, config.AtLine(&value, fmt.Errorf("unknown operator %s: use %s", name, choices))
		}
		next, err := parseClause(name, &value, isParam)
		if err != nil {
			return nil, err
		}
		c = append(c, next)
	}
	if len(c) == 0 {
		return nil, config.AtLine(node, errors.New("a condition needs a value or an operator"))
	}
	return c, nil
}

func parseClause(operator string, node *yaml.Node, isParam bool) (clause, error) {
	c, items := clause{operator: operator}, []*yaml.Node{node}
	numeric := compares(operator)
	if !numeric && operator != opEq && resolve(node).Kind == yaml.SequenceNode {
		items = resolve(node).Content
	}
	for _, item := range items {
		o, err := parseOperand(item, isParam && !numeric && operator != opContains)
		if err != nil {
			return c, err
		}
		if numeric && o.number == nil {
			o.number = parseNumber(o.text)
			if o.number == nil {
				return c, config.AtLine(item, fmt.Errorf("%s takes a number, not %q", operator, o.text))
			}
		}
		c.operands = append(c.operands, o)
	}
	return c, nil
}

func parseOperand(node *yaml.Node, mayBeTree bool) (o operand, err error) {
	node = resolve(node)
	var value any
	if err := node.Decode(&value); err != nil {
		return o, config.AtLine(node, errors.New("this value cannot be read"))
	}
	if node.Kind != yaml.ScalarNode {
		encoded, err := record.Marshal(value)
		if err != nil || !mayBeTree {
			return o, config.AtLine(node, errors.New("this takes a single value"))
		}
		o.tree, err = record.Unmarshal(encoded)
		return o, err
	}
	o.text = node.Value
	// YAML would keep them as part of the text, and the rule would never match.
	if node.Style == 0 && strings.IndexAny(o.text, "“‘„") == 0 {
		return o, config.AtLine(node, errors.New("this value is in curly quotes: use straight ones"))
	}
	switch value.(type) {
	case nil:
		return o, config.AtLine(node, errors.New("a value is missing"))
	case bool:
		o.text = strings.ToLower(o.text)
	case int, int64, uint64, float64:
		o.number = parseNumber(strings.ReplaceAll(o.text, "_", ""))
	}
	return o, nil
}

// parseNumber reads a decimal number, or returns nil. A float64 would take two long ids for one.
func parseNumber(s string) *big.Float {
	const maxLength, bits = 80, 320
	s = strings.TrimSpace(s)
	if len(s) > maxLength {
		return nil
	}
	n, _, _ := big.ParseFloat(s, 10, bits, big.ToNearestEven)
	return n
}

// all applies test to each clause.
func (c condition) all(test func(clause) answer) answer {
	a := yes
	for _, each := range c {
		a = min(a, test(each))
	}
	return a
}

// texts returns the operands of the clauses with these operators, or of all.
func (c condition) texts(operators ...string) (texts []string) {
	for _, each := range c {
		if len(operators) == 0 || slices.Contains(operators, each.operator) {
			for _, o := range each.operands {
				texts = append(texts, o.text)
			}
		}
	}
	return texts
}

// isExact reports whether the condition only compares whole names.
func (c condition) isExact() bool {
	whole := c.texts(opEq, opOneOf, opNotOneOf)
	hasWildcard := slices.ContainsFunc(whole, func(text string) bool { return strings.Contains(text, "*") })
	return len(whole) == len(c.texts()) && !hasWildcard
}

// names are all that one tool, agent, channel or sender goes by.
type names struct {
	plain []string
	// qualified names, as group:fs and telegram:1002, answer only to text with a colon. So "g*" is no group.
	qualified []string
}

func only(name string) names { return names{plain: []string{name}} }

func (n names) fit(o operand, fits func(name string) bool) answer {
	if strings.Contains(o.text, ":") && slices.ContainsFunc(n.qualified, fits) {
		return yes
	}
	return answerOf(slices.ContainsFunc(n.plain, fits))
}

// holdsForNames tests a tool, agent, channel or sender. An absent one is "", and only "" names it.
func (c condition) holdsForNames(n names) answer {
	return c.all(func(c clause) answer {
		if compares(c.operator) {
			return c.holdsForNumber(n.plain[0])
		}
		a := c.anyOperand(func(o operand) answer {
			return n.fit(o, func(name string) bool {
				if c.operator == opContains {
					return strings.Contains(name, o.text)
				}
				return o.text == name || name != "" && plain.Glob(o.text, name)
			})
		})
		if c.operator == opNotOneOf && n.plain[0] == "" {
			return min(a, unsure)
		}
		return a
	})
}

// holdsForValue tests an argument. A list or an object is tested item by item, unless it is compared with one.
func (c condition) holdsForValue(value any) answer {
	if value == nil {
		return no
	}
	var items iter.Seq[any]
	switch v := value.(type) {
	case []any:
		items = slices.Values(v)
	case map[string]any:
		items = maps.Values(v)
	}
	if items != nil && !slices.ContainsFunc(c, clause.hasTree) {
		return unanimous(items, c.holdsForValue)
	}
	text, isText := value.(string)
	if !isText && items == nil {
		text = fmt.Sprint(value)
	}
	return c.all(func(c clause) answer {
		if compares(c.operator) {
			return c.holdsForNumber(text)
		}
		return c.anyOperand(func(o operand) answer {
			_, isObject := o.tree.(map[string]any)
			switch {
			case c.operator == opContains:
				return answerOf(strings.Contains(text, o.text))
			case items != nil && o.tree != nil:
				return answerOf(gojq.Compare(o.tree, value) == 0)
			case items != nil:
				// A bare list means one_of to us and equality to Signet. Where they differ, neither is assumed.
				return min(unsure, unanimous(items, condition{{opEq, []operand{o}}}.holdsForValue))
			case isObject && c.operator == opEq:
				return unsure // most likely a misspelt operator
			}
			return answerOf(o.equals(text))
		})
	})
}

func (o operand) equals(text string) bool {
	if o.number == nil || o.text == text {
		return o.tree == nil && o.text == text
	}
	n := parseNumber(text)
	return n != nil && n.Cmp(o.number) == 0
}

func (c clause) hasTree() bool {
	return slices.ContainsFunc(c.operands, func(o operand) bool { return o.tree != nil })
}

// anyOperand reports whether a value fits one of the operands, or under not_one_of whether it fits none.
func (c clause) anyOperand(fits func(operand) answer) answer {
	a := no
	for _, o := range c.operands {
		a = max(a, fits(o))
	}
	if c.operator == opNotOneOf {
		return a.not()
	}
	return a
}

func (c clause) holdsForNumber(text string) answer {
	n := parseNumber(text)
	if n == nil {
		return unsure // a tool may well read "1,000" or "$5" as a number
	}
	order := n.Cmp(c.operands[0].number)
	switch c.operator {
	case opGt:
		return answerOf(order > 0)
	case opGte:
		return answerOf(order >= 0)
	case opLt:
		return answerOf(order < 0)
	}
	return answerOf(order <= 0)
}
