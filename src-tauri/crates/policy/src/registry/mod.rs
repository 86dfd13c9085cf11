//! The scopes, and the scope that each route needs.
use crate::{Error, Provider, Risk, Scope, Step};
use http::Method;
use std::collections::BTreeSet;
pub struct Registry {
    scopes: Vec<ScopeEntry>,
    routes: Vec<Route>,
}
#[derive(Debug)]
pub struct ScopeEntry {
    pub scope: Scope,
    pub sentence: String,
    pub risk: Risk,
}
#[derive(Debug)]
pub struct Route {
    pub provider: Provider,
    pub method: Method,
    pub path: String,
    pub summary: String,
    pub scopes: Vec<Scope>,
    pub never: Option<String>,
}
impl Registry {
    pub fn get() -> &'static Self {
        static EMPTY: Registry = Registry { scopes: Vec::new(), routes: Vec::new() };
        &EMPTY
    }
    pub fn scopes(&self, _provider: Provider) -> impl Iterator<Item = &ScopeEntry> {
        self.scopes.iter()
    }
    pub fn scope(&self, provider: Provider, scope: &Scope) -> Option<&ScopeEntry> {
        self.scopes(provider).find(|it| &it.scope == scope)
    }
    pub fn allowed_by(&self, _provider: Provider, _scopes: &[Scope]) -> Vec<String> {
        Vec::new()
    }
    pub fn find_routes(&self, _keywords: &str) -> Vec<&Route> {
        self.routes.iter().collect()
    }
}
pub fn check_scopes(_steps: &[Step], _retired: &BTreeSet<Scope>) -> Result<(), Error> {
    Ok(())
}
