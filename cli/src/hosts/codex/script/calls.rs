//! What Codex's tools and JavaScript's built-ins do with the values that a script gives them.
//!
//! Only those named here may be given an output. Any other gets plain values, and so returns one.

use super::POLL_TOOL;
use super::values::{Checked, Doubt, Kind, Places, Site, Slot, Value, has_function, only, require};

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

pub struct Arguments(pub Vec<Value>);

impl Arguments {
    fn at(&self, index: usize) -> Value {
        self.0.get(index).cloned().unwrap_or_default()
    }

    pub fn from(&self, index: usize) -> Value {
        self.0.iter().skip(index).flatten().copied().collect()
    }
}

/// One call in a script.
pub struct Call<'t> {
    pub places: &'t mut Places,
    /// Counts what does more than make text and print it.
    pub effects: &'t mut usize,
    /// Stand for an array that it returns, and for the objects in that.
    pub sites: [Site; 2],
}

impl Call<'_> {
    /// `None` if that is not a member of `tools`, `JSON` or `Promise` which is known here.
    pub fn member_of_global(&mut self, global: &str, name: &str, arguments: &Arguments) -> Option<Checked> {
        Some(match (global, name) {
            ("tools", tool) => self.tool(tool, arguments),
            ("JSON", "stringify") => require(!has_function(&arguments.from(1)))
                .and_then(|()| self.places.plain(&arguments.from(1)))
                .map(|_| self.places.as_text(&arguments.at(0))),
            ("JSON", "parse") => self.places.plain(&arguments.from(0)),
            ("Promise", "resolve") => Ok(arguments.at(0)),
            ("Promise", "all") => self.places.items(&arguments.at(0)).map(|_| arguments.at(0)),
            ("Promise", "race" | "any") => self.places.items(&arguments.at(0)),
            ("Promise", "allSettled") => (self.places.items(&arguments.at(0)))
                .and_then(|value| self.list_of([("value".into(), value), ("reason".into(), only(Kind::Output))])),
            _ => return None,
        })
    }

    pub fn construct(&mut self, class: &str, arguments: &Arguments) -> Checked {
        *self.effects += 1;
        match class {
            "Error" => Ok(self.places.as_text(&arguments.from(0))),
            "Promise" => self.places.plain(&arguments.from(0)),
            name => global(name).and_then(|_| self.places.plain(&arguments.from(0))),
        }
    }

    fn tool(&mut self, name: &str, arguments: &Arguments) -> Checked {
        *self.effects += 1;
        self.places.plain(&arguments.from(0))?;
        Ok(only(match name {
            "exec_command" | POLL_TOOL => Kind::Reply,
            _ if name == "view_image" || name.starts_with("mcp__") => Kind::Plain,
            // Any other may be a way to the shell.
            _ => Kind::Output,
        }))
    }

    pub fn invoke(&mut self, function: &Value, arguments: &[Value]) -> Checked {
        let mut returned = only(Kind::Plain);
        for kind in function {
            *self.effects += usize::from(*kind != Kind::Printer);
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

    pub fn method(&mut self, receiver: &Value, name: &str, arguments: &Arguments) -> Checked {
        match name {
            "trim" | "trimStart" | "trimEnd" | "toString" | "join" => {
                Ok(self.places.as_text(&(receiver | &arguments.from(0))))
            }
            "map" | "forEach" | "filter" => {
                self.places.plain(&arguments.from(1))?;
                let items = self.places.items(receiver)?;
                let returned = self.invoke(&arguments.at(0), &[items.clone(), only(Kind::Plain), receiver.clone()])?;
                require(name != "filter" || !returned.contains(&Kind::Output))?;
                self.places.holder(self.sites[0], [(Slot::Item, if name == "filter" { items } else { returned })])
            }
            "entries" if arguments.0.is_empty() => self.list_of([("1".into(), self.places.items(receiver)?)]),
            "push" => {
                *self.effects += 1;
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
    fn list_of(&mut self, fields: impl IntoIterator<Item = (Slot, Value)>) -> Checked {
        let item = self.places.holder(self.sites[1], fields)?;
        self.places.holder(self.sites[0], [(Slot::Item, item)])
    }
}
