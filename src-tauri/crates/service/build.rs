fn main() {
    // `sqlx::migrate!` embeds the folder, which cargo would not otherwise watch.
    println!("cargo:rerun-if-changed=migrations");
}
