//! The store, accounts, gateway, actions and audit trail behind the app.
