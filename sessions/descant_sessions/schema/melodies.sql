create table melodies (
    id integer primary key autoincrement,
    name text not null unique,
    stem text not null, -- the name asked for; later melodies that ask for it are numbered
    number integer not null,
    heading text not null,
    notes blob not null,
    origin text not null, -- JSON: the model, base, settings and seed that made it
    parent integer references melodies (id) on delete set null,
    starred integer not null default 0
);

create index melodies_by_parent on melodies (parent);

create index melodies_by_stem on melodies (stem, number);
