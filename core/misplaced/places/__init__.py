"""The places that a table names, and whether each record lies there. Start reading at `column_search.place_columns`.

- A *member* is a column's value at one location. Its *fellows* are the other members with that value.
- Its *standing* says whether it lies among them (at *home*), or is *astray*.
- A *gazetteer* has the shapes of named places. A column whose values it knows is a *match*.
- A column is *sure* if its heading, a match or the user says that it names places.
"""
