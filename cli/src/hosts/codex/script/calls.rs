//! What Codex's tools and JavaScript's built-ins do with the values that a script gives them.
//!
//! Only those named here may be given an output. Any other gets plain values, and so returns one.

use tree_sitter::Node;

use super::POLL_TOOL;
use super::syntax::parts;
use super::trace::{Trace, child};
use super::values::{Checked, Doubt, Kind, Slot, Value, has_function, only, require};

/// None leads to the global object or runs a string. `load` is plain because no output gets past `store`.
#[rustfmt::skip]
const PLAIN_GLOBALS: [&str; 24] = [
    "ALL_TOOLS", "Array", "Boolean", "Date", "Error", "Infinity", "Map", "Math", "NaN", "Number", "Object", "RegExp",
    "Set", "String", "clearTimeout", "encodeURIComponent", "exit", "image", "load", "parseFloat", "parseInt",
    "setTimeout", "store", "yield_control",
];

/// `tools`, `JSON` and `Promise` are missing on purpose: a script may call their members, and do nothing else with them.
pub fn global(name: &str) -> Checked {
    match name {
        "text" | "notify" => Ok(only(Kind::Printer)),
        _ => require(PLAIN_GLOBALS.contains(&name)).map(|()| only(Kind::Plain)),
    }
}

struct Arguments(Vec<Value>);

impl Arguments {
    fn at(&self, index: usize) -> Value {
        self.0.get(index).cloned().unwrap_or_default()
    }

    fn from(&self, index: usize) -> Value {
        self.0.iter().skip(index).flatten().copied().collect()
    }
}

impl<'a> Trace<'a> {
    pub fn call(&mut self, node: Node) -> Checked {
        let (callee, arguments) = (child(node, "function")?, self.arguments(node)?);
        let Some(object) = callee.child_by_field_name("object") else {
            if self.global_name(callee) == Some("String") {
                return Ok(self.places.as_text(&arguments.from(0)));
            }
            let function = self.value(callee)?;
            return self.invoke(&function, &arguments.0);
        };
        let name = self.source.key_of_member(callee).ok_or(Doubt)?;
        match (self.global_name(object), name.as_str()) {
            (Some("tools"), tool) => self.tool(tool, &arguments),
            (Some("JSON"), "stringify") => {
                require(!has_function(&arguments.from(1)))?;
                self.places.plain(&arguments.from(1)).map(|_| self.places.as_text(&arguments.at(0)))
            }
            (Some("JSON"), "parse") => self.places.plain(&arguments.from(0)),
            (Some("Promise"), "resolve") => Ok(arguments.at(0)),
            (Some("Promise"), "all") => self.places.items(&arguments.at(0)).map(|_| arguments.at(0)),
            (Some("Promise"), "race" | "any") => self.places.items(&arguments.at(0)),
            (Some("Promise"), "allSettled") => {
                let value = self.places.items(&arguments.at(0))?;
                self.list_of(node, [("value".into(), value), ("reason".into(), only(Kind::Output))])
            }
            (_, method) => {
                let receiver = self.value(object)?;
                self.method(node, &receiver, method, &arguments)
            }
        }
    }

    pub fn construct(&mut self, node: Node) -> Checked {
        let arguments = self.arguments(node)?.from(0);
        self.effects += 1;
        match self.global_name(child(node, "constructor")?).ok_or(Doubt)? {
            "Error" => Ok(self.places.as_text(&arguments)),
            "Promise" => self.places.plain(&arguments),
            name => global(name).and_then(|_| self.places.plain(&arguments)),
        }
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

    fn tool(&mut self, name: &str, arguments: &Arguments) -> Checked {
        self.effects += 1;
        self.places.plain(&arguments.from(0))?;
        Ok(only(match name {
            "exec_command" | POLL_TOOL => Kind::Reply,
            _ if name == "view_image" || name.starts_with("mcp__") => Kind::Plain,
            // Any other may be a way to the shell.
            _ => Kind::Output,
        }))
    }

    fn invoke(&mut self, function: &Value, arguments: &[Value]) -> Checked {
        let mut returned = only(Kind::Plain);
        for kind in function {
            self.effects += usize::from(*kind != Kind::Printer);
            match *kind {
                Kind::Printer => {}
                Kind::Function(site) => {
                    for (index, argument) in arguments.iter().enumerate() {
                        self.places.add(site, Slot::Argument(index), argument);
                    }
                    returned.extend(self.places.get(site, &Slot::Returned));
                }
                Kind::Plain => arguments.iter().try_for_each(|argument| self.places.plain(argument).map(drop))?,
                _ => return Err(Doubt),
            }
        }
        Ok(returned)
    }

    fn method(&mut self, call: Node, receiver: &Value, name: &str, arguments: &Arguments) -> Checked {
        match name {
            "trim" | "trimStart" | "trimEnd" | "toString" | "join" => {
                Ok(self.places.as_text(&(receiver | &arguments.from(0))))
            }
            "map" | "forEach" | "filter" => {
                self.places.plain(&arguments.from(1))?;
                let items = self.places.items(receiver)?;
                let returned = self.invoke(&arguments.at(0), &[items.clone(), only(Kind::Plain), receiver.clone()])?;
                require(name != "filter" || !returned.contains(&Kind::Output))?;
                self.places.holder(call.id(), [(Slot::Item, if name == "filter" { items } else { returned })])
            }
            "entries" if arguments.0.is_empty() => self.list_of(call, [("1".into(), self.places.items(receiver)?)]),
            "push" => {
                self.effects += 1;
                self.places.write(receiver, &Slot::Item, &arguments.from(0)).map(|()| only(Kind::Plain))
            }
            "then" => {
                let resolved = self.invoke(&arguments.at(0), std::slice::from_ref(receiver))?;
                // Without a function, the value passes through.
                require(has_function(&arguments.at(0)) || arguments.at(0) == only(Kind::Printer))?;
                Ok(&resolved | &self.invoke(&arguments.at(1), &[only(Kind::Output)])?)
            }
            "catch" => Ok(receiver | &self.invoke(&arguments.at(0), &[only(Kind::Output)])?),
            _ => {
                let function = self.places.read(&self.places.plain(receiver)?, &name.into())?;
                self.invoke(&function, &arguments.0)
            }
        }
    }

    /// The array of objects that a call returns.
    fn list_of(&mut self, call: Node, fields: impl IntoIterator<Item = (Slot, Value)>) -> Checked {
        let item = self.places.holder(child(call, "arguments")?.id(), fields)?;
        self.places.holder(call.id(), [(Slot::Item, item)])
    }
}
