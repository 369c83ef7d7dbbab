//! Follows a command's output through a script's statements and expressions. A form that is not named here is a doubt.

use tree_sitter::Node;

use super::calls::{self, Arguments, Call};
use super::syntax::{self, Source, parts};
use super::values::{Checked, Doubt, Kind, Places, Site, Slot, Value, has_function, only, require};

/// Keeps the recursion within a small thread's stack.
const MAX_DEPTH: usize = 100;
/// Each pass follows a value one step against the order of the text. Scripts settle in two to four.
const MAX_PASSES: usize = 16;

pub fn only_prints(source: Source, root: Node) -> bool {
    // With escapes, one name could be spelt in two ways.
    let is_escaped = |node: Node| node.kind().contains("identifier") && source.text(node).contains('\\');
    if root.has_error() || syntax::descendants(root).any(is_escaped) {
        return false;
    }
    let mut trace =
        Trace { source, places: Places::default(), names: Vec::new(), function: None, effects: 0, depth: 0 };
    let settles = |_| match trace.value(root) {
        Ok(_) => (!std::mem::take(&mut trace.places.has_grown)).then_some(true),
        Err(Doubt) => Some(false),
    };
    (0..MAX_PASSES).find_map(settles).unwrap_or(false)
}

struct Trace<'a> {
    source: Source<'a>,
    places: Places,
    /// The variables in scope, innermost last, each with the scope that declares it.
    names: Vec<(&'a str, Site)>,
    function: Option<Site>,
    /// Counts what does more than make text and print it.
    effects: usize,
    depth: usize,
}

fn child<'t>(node: Node<'t>, field: &str) -> Checked<Node<'t>> {
    node.child_by_field_name(field).ok_or(Doubt)
}

impl<'a> Trace<'a> {
    fn value(&mut self, node: Node) -> Checked {
        self.nested(|trace| {
            let outer = trace.names.len();
            trace.declare_within(node)?;
            let value = trace.expression(node);
            trace.names.truncate(outer);
            value
        })
    }

    fn scope_of(&self, name: &str) -> Option<Site> {
        self.names.iter().rev().find(|(known, _)| *known == name).map(|(_, scope)| *scope)
    }

    fn nested<T>(&mut self, step: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        require(self.depth < MAX_DEPTH)?;
        self.depth += 1;
        let outcome = step(self);
        self.depth -= 1;
        outcome
    }

    /// Plain where the script leaves that part out.
    fn field(&mut self, node: Node, field: &str) -> Checked {
        node.child_by_field_name(field).map_or(Ok(only(Kind::Plain)), |part| self.value(part))
    }

    fn all_parts(&mut self, node: Node) -> Checked {
        parts(node).try_fold(Value::new(), |all, part| Ok(&all | &self.value(part)?))
    }

    fn expression(&mut self, node: Node) -> Checked {
        match node.kind() {
            "string" | "number" | "regex" | "true" | "false" | "null" | "undefined" | "string_fragment"
            | "escape_sequence" => Ok(only(Kind::Plain)),
            "identifier" | "shorthand_property_identifier" => {
                let name = self.source.text(node);
                self.scope_of(name)
                    .map_or_else(|| calls::global(name), |scope| Ok(self.places.get(scope, &name.into())))
            }
            "parenthesized_expression"
            | "await_expression"
            | "sequence_expression"
            | "template_substitution"
            | "computed_property_name"
            | "expression_statement" => self.all_parts(node),
            "template_string" => self.all_parts(node).map(|parts| self.places.as_text(&parts)),
            "array" => self.array(node),
            "object" => self.object(node),
            "member_expression" | "subscript_expression" => {
                let (object, slot) = self.member(node)?;
                self.places.read(&object, &slot)
            }
            "call_expression" => self.call(node),
            "new_expression" => self.construct(node),
            "arrow_function" | "function_expression" => self.function(node),
            "ternary_expression" | "if_statement" => self.choice(node),
            "binary_expression" => self.binary(node),
            "unary_expression" => match child(node, "operator")?.kind() {
                "typeof" | "void" => self.field(node, "argument").map(|_| only(Kind::Plain)),
                "!" => self.test(node, "argument").map(|()| only(Kind::Plain)),
                "-" | "+" => self.field(node, "argument").and_then(|number| self.places.plain(&number)),
                _ => Err(Doubt),
            },
            "update_expression" => {
                self.effects += 1;
                self.field(node, "argument").and_then(|number| self.places.plain(&number))
            }
            "assignment_expression" => {
                let value = self.field(node, "right")?;
                self.assign(child(node, "left")?, &value).map(|()| value)
            }
            "augmented_assignment_expression" => {
                let both = &self.field(node, "left")? | &self.field(node, "right")?;
                let value = match child(node, "operator")?.kind() {
                    "+=" => self.places.as_text(&both),
                    _ => self.places.plain(&both).map(|plain| &plain | &both)?,
                };
                self.assign(child(node, "left")?, &value).map(|()| value)
            }
            _ => self.statement(node).map(|()| Value::new()),
        }
    }

    fn statement(&mut self, node: Node) -> Checked<()> {
        match node.kind() {
            "program"
            | "statement_block"
            | "lexical_declaration"
            | "else_clause"
            | "empty_statement"
            | "try_statement"
            | "finally_clause" => return self.all_parts(node).map(drop),
            "variable_declarator" => {
                let value = self.field(node, "value")?;
                self.assign(child(node, "name")?, &value)?;
            }
            "function_declaration" => {
                let function = self.function(node)?;
                self.assign(child(node, "name")?, &function)?;
            }
            "for_statement" | "while_statement" | "do_statement" => {
                self.test(node, "condition")?;
                ["initializer", "increment", "body"].iter().try_for_each(|part| self.field(node, part).map(drop))?;
            }
            "for_in_statement" => {
                let items = self.field(node, "right").and_then(|list| self.places.items(&list))?;
                self.assign(child(node, "left")?, &items)?;
                self.field(node, "body")?;
            }
            "catch_clause" => {
                // A tool's error may quote the output.
                node.child_by_field_name("parameter")
                    .map(|error| self.assign(error, &only(Kind::Output)))
                    .transpose()?;
                self.field(node, "body")?;
            }
            "return_statement" => {
                let value = self.all_parts(node)?;
                self.places.add(self.function.ok_or(Doubt)?, Slot::Returned, &value);
            }
            "throw_statement" | "break_statement" | "continue_statement" => self.all_parts(node).map(drop)?,
            _ => return Err(Doubt),
        }
        self.effects += 1;
        Ok(())
    }

    /// Brings into scope what `node` declares. A name holds from the start of its block, so this comes first.
    fn declare_within(&mut self, node: Node) -> Checked<()> {
        let mut patterns = Vec::new();
        match node.kind() {
            "program" | "statement_block" | "for_statement" => {
                for part in parts(node) {
                    match part.kind() {
                        "lexical_declaration" => patterns.extend(parts(part).map(|one| child(one, "name"))),
                        "function_declaration" => patterns.push(child(part, "name")),
                        _ => {}
                    }
                }
            }
            "for_in_statement" => {
                require(matches!(child(node, "kind")?.kind(), "const" | "let"))?;
                patterns.push(child(node, "left"));
            }
            "catch_clause" => patterns.extend(node.child_by_field_name("parameter").map(Ok)),
            _ => {}
        }
        patterns.into_iter().try_for_each(|pattern| self.declare(pattern?, node.id()))
    }

    fn declare(&mut self, pattern: Node, scope: Site) -> Checked<()> {
        self.nested(|trace| match pattern.kind() {
            "identifier" | "shorthand_property_identifier_pattern" => {
                trace.names.push((trace.source.text(pattern), scope));
                Ok(())
            }
            "array_pattern" | "object_pattern" => parts(pattern).try_for_each(|part| trace.declare(part, scope)),
            "pair_pattern" => trace.declare(child(pattern, "value")?, scope),
            "assignment_pattern" | "object_assignment_pattern" => trace.declare(child(pattern, "left")?, scope),
            _ => Err(Doubt),
        })
    }

    fn assign(&mut self, target: Node, value: &Value) -> Checked<()> {
        self.effects += 1;
        self.nested(|trace| match target.kind() {
            "identifier" | "shorthand_property_identifier_pattern" => {
                let name = trace.source.text(target);
                trace.places.add(trace.scope_of(name).ok_or(Doubt)?, name.into(), value);
                Ok(())
            }
            "member_expression" | "subscript_expression" => {
                let (object, slot) = trace.member(target)?;
                trace.places.write(&object, &slot, value)
            }
            "assignment_pattern" | "object_assignment_pattern" => {
                let value = value | &trace.field(target, "right")?;
                trace.assign(child(target, "left")?, &value)
            }
            "array_pattern" => syntax::elements(target).into_iter().try_for_each(|(index, element)| {
                trace.assign(element, &trace.places.read(value, &Slot::Named(index.to_string()))?)
            }),
            "object_pattern" => parts(target).try_for_each(|part| {
                let key = part.child_by_field_name("key").or(part.child_by_field_name("left")).unwrap_or(part);
                let slot = trace.slot(key)?;
                trace.assign(part.child_by_field_name("value").unwrap_or(part), &trace.places.read(value, &slot)?)
            }),
            _ => Err(Doubt),
        })
    }

    /// The body is followed where it stands, with all that any call passes.
    fn function(&mut self, node: Node) -> Checked {
        // The name of a function expression would be a scope of its own.
        require(node.kind() != "function_expression" || node.child_by_field_name("name").is_none())?;
        let (site, outer_names) = (node.id(), self.names.len());
        let parameters: Vec<Node> = match node.child_by_field_name("parameter") {
            Some(lone) => vec![lone],
            None => parts(child(node, "parameters")?).collect(),
        };
        parameters.iter().try_for_each(|parameter| self.declare(*parameter, site))?;
        for (index, parameter) in parameters.into_iter().enumerate() {
            self.assign(parameter, &(&self.places.get(site, &Slot::Argument(index)) | &only(Kind::Plain)))?;
        }
        let outer = self.function.replace(site);
        let returned = self.field(node, "body")?;
        self.places.add(site, Slot::Returned, &returned);
        self.function = outer;
        self.names.truncate(outer_names);
        Ok(only(Kind::Function(site)))
    }

    fn call(&mut self, node: Node) -> Checked {
        let (callee, arguments) = (child(node, "function")?, self.arguments(node)?);
        let Some(object) = callee.child_by_field_name("object") else {
            if self.global_name(callee) == Some("String") {
                return Ok(self.places.as_text(&arguments.from(0)));
            }
            let function = self.value(callee)?;
            return self.call_at(node)?.invoke(&function, &arguments.0);
        };
        let name = self.source.key_of_member(callee).ok_or(Doubt)?;
        if let Some(global) = self.global_name(object)
            && let Some(returned) = self.call_at(node)?.member_of_global(global, &name, &arguments)
        {
            return returned;
        }
        let receiver = self.value(object)?;
        self.call_at(node)?.method(&receiver, &name, &arguments)
    }

    fn construct(&mut self, node: Node) -> Checked {
        let (arguments, class) = (self.arguments(node)?, self.global_name(child(node, "constructor")?).ok_or(Doubt)?);
        self.call_at(node)?.construct(class, &arguments)
    }

    fn call_at(&mut self, node: Node) -> Checked<Call<'_>> {
        let sites = [node.id(), child(node, "arguments")?.id()];
        Ok(Call { places: &mut self.places, effects: &mut self.effects, sites })
    }

    fn global_name(&self, node: Node) -> Option<&'a str> {
        Some(self.source.text(node)).filter(|name| node.kind() == "identifier" && self.scope_of(name).is_none())
    }

    fn arguments(&mut self, call: Node) -> Checked<Arguments> {
        let list = child(call, "arguments")?;
        // A spread or a tagged template leaves the positions unknown.
        if list.kind() == "template_string" || parts(list).any(|part| part.kind() == "spread_element") {
            for part in parts(list) {
                let part = if part.kind() == "spread_element" { parts(part).next().ok_or(Doubt)? } else { part };
                let value = self.value(part)?;
                require(!has_function(&value))?;
                self.places.plain(&value)?;
            }
            return Ok(Arguments(vec![only(Kind::Plain)]));
        }
        parts(list).map(|part| self.value(part)).collect::<Checked<_>>().map(Arguments)
    }

    fn array(&mut self, node: Node) -> Checked {
        let (mut fields, mut is_shifted) = (Vec::new(), false);
        for (index, element) in syntax::elements(node) {
            let is_spread = element.kind() == "spread_element";
            is_shifted |= is_spread;
            let value = match is_spread {
                true => self.all_parts(element).and_then(|list| self.places.items(&list))?,
                false => self.value(element)?,
            };
            fields.push((if is_shifted { Slot::Item } else { Slot::Named(index.to_string()) }, value));
        }
        self.places.holder(node.id(), fields)
    }

    /// A copy counts as being what it was spread from, too.
    fn object(&mut self, node: Node) -> Checked {
        let (mut fields, mut copied) = (Vec::new(), Value::new());
        for part in parts(node) {
            match part.kind() {
                "pair" => fields.push((self.slot(child(part, "key")?)?, self.field(part, "value")?)),
                "shorthand_property_identifier" => fields.push((self.slot(part)?, self.value(part)?)),
                "spread_element" => copied.extend(self.all_parts(part)?),
                _ => return Err(Doubt),
            }
        }
        require(!copied.contains(&Kind::Output))?;
        Ok(&self.places.holder(node.id(), fields)? | &copied)
    }

    fn member(&mut self, node: Node) -> Checked<(Value, Slot)> {
        let object = self.field(node, "object")?;
        Ok((object, self.slot(child(node, "property").or_else(|_| child(node, "index"))?)?))
    }

    fn slot(&mut self, key: Node) -> Checked<Slot> {
        match self.source.key(key) {
            Some(name) => Ok(Slot::Named(name)),
            None => self.value(key).and_then(|key| self.places.plain(&key)).map(|_| Slot::Unknown),
        }
    }

    /// A reply or an array is true whatever it holds.
    fn test(&mut self, node: Node, field: &str) -> Checked<()> {
        require(!self.field(node, field)?.contains(&Kind::Output))
    }

    fn choice(&mut self, node: Node) -> Checked {
        let (condition, consequence) = (child(node, "condition")?, child(node, "consequence")?);
        let is_about_output = self.value(condition)?.contains(&Kind::Output);
        let effects = self.effects;
        let value = &self.value(consequence)? | &self.field(node, "alternative")?;
        if !is_about_output {
            return Ok(value);
        }
        // `if (r.output) text(r.output)` only spares the model an empty block.
        let tested = if condition.kind() == "parenthesized_expression" { parts(condition).next() } else { None };
        let tested = self.source.text(tested.unwrap_or(condition));
        let is_tested = |part: Node| self.source.text(part) == tested;
        require(
            self.effects == effects && (is_tested(consequence) || syntax::descendants(consequence).any(is_tested)),
        )?;
        Ok(only(Kind::Output))
    }

    fn binary(&mut self, node: Node) -> Checked {
        let left = self.field(node, "left")?;
        let effects = self.effects;
        let both = &left | &self.field(node, "right")?;
        let is_about_output = left.contains(&Kind::Output);
        match child(node, "operator")?.kind() {
            "+" => Ok(self.places.as_text(&both)),
            "??" => Ok(both),
            "||" if is_about_output => require(self.effects == effects).map(|()| only(Kind::Output)),
            "||" | "&&" => require(!is_about_output).map(|()| both),
            "===" | "!==" => require(!both.contains(&Kind::Output)).map(|()| only(Kind::Plain)),
            _ => self.places.plain(&both),
        }
    }
}
