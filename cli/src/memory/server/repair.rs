//! Mends what AgentMemory 0.9.29 breaks when it writes. Each repair looks for its fault first, so a server without
//! the fault is left alone.

use serde_json::{Value, json};

use super::{Server, is_foreign, record};
use crate::memory::error::Result;
use crate::memory::identity::Scope;
use crate::memory::record::{Backend, Layer, MAX_RESULTS, Query, title_of};

/// The export format that `import` is given; later servers accept earlier formats.
const EXPORT_VERSION: &str = "0.9.29";

impl Server {
    /// Saving a near copy supersedes the original even if that is another identity's, who then cannot recall it.
    pub(super) fn restore_foreign_predecessor(&self, scope: &Scope, saved: &Value) -> Result<()> {
        for id in saved["supersedes"].as_array().into_iter().flatten().filter_map(Value::as_str) {
            let mut earlier = self.stored(id)?;
            if is_foreign(scope, &earlier) {
                earlier["isLatest"] = true.into();
                self.reindex(&earlier)?;
            }
        }
        Ok(())
    }

    /// `evolve` leaves the search index alone, so recall would go on finding the old text and not the new.
    pub(super) fn reindex_if_stale(&self, scope: &Scope, earlier: &Value, evolved: &Value) -> Result<()> {
        let Ok(earlier) = record(earlier) else { return Ok(()) };
        let query = Query { text: earlier.content.clone(), limit: MAX_RESULTS, layer: Some(Layer::Memory) };
        if !self.search(scope, &query)?.iter().any(|found| found.id == earlier.id) {
            return Ok(());
        }
        let title = title_of(&record(evolved)?.content);
        let mut evolved = evolved.clone();
        evolved["title"] = title.into();
        self.reindex(&evolved)?;
        self.delete(&earlier)
    }

    /// Importing a record overwrites it under its own id, and indexes it without looking for near copies.
    fn reindex(&self, memory: &Value) -> Result<()> {
        let data = json!({"version": EXPORT_VERSION, "memories": [memory], "sessions": [], "summaries": [], "observations": {}});
        self.client.post(&["import"], &json!({"strategy": "merge", "exportData": data})).map(drop)
    }
}
