<main><h1>Countersign</h1></main>
