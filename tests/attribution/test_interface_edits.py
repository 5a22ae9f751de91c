"""Single edits, as (path, before, after): breaks and their compatible look-alikes."""

import pytest

from tests.support import calls, findings, user

BREAKING = [
    (
        "app/cli.py",
        'def main():\n    p.add_argument(\n        "--out")',
        'def main():\n    p.add_argument(\n        "--to")',
    ),
    ("app/web.py", 'def make():\n    app.add_url_rule("/a", a)', 'def make():\n    app.add_url_rule("/b", a)'),
    ("acme/client.py", "def get(\n    url,\n    retries,\n):", "def get(\n    url,\n):"),
    ("app/serializers.py", '        fields = ["id", "email", "name"]', '        fields = ["id", "name"]'),
    ("acme/client.py", "def users() -> list[User]:", "def users() -> dict[str, User]:"),
    ("acme/constants.py", "DEFAULT_TIMEOUT = 30\nMAX = 3", "TIMEOUT_SECONDS = 30\nMAX = 3"),
    ("acme/client.py", 'class Status(str, Enum):\n    PAID = "paid"', 'class Status(str, Enum):\n    PAID = "settled"'),
    (
        "app/api.py",
        '@app.get("/items")\ndef items(limit: int = 10):',
        '@app.get("/items")\ndef items(tenant: str, limit: int = 10):',
    ),
    ("app/web.py", 'app.add_url_rule("/export", view_func=export)', 'app.add_url_rule("/download", view_func=export)'),
    (
        "crm/models.py",
        "class Tag(models.Model):\n    name = models.TextField()",
        "class Tag(models.Model):\n    name = models.TextField()\n\n    class Meta:\n"
        '        unique_together = [("name", "owner")]',
    ),
    (
        "package.json",
        '  "exports": {\n    ".": "./dist/index.js",\n    "./utils": "./dist/utils.js"\n  },',
        '  "exports": {\n    ".": "./dist/index.js"\n  },',
    ),
    (
        "src/server.js",
        "fastify.route({\n  method: 'GET',\n  url: '/ping',\n  handler,\n});",
        "fastify.route({\n  method: 'GET',\n  url: '/status',\n  handler,\n});",
    ),
    (
        "crates/core/src/api.rs",
        "#[derive(Serialize)]\npub struct Out {\n    pub user_id: u8,\n}",
        '#[derive(Serialize)]\n#[serde(rename_all = "camelCase")]\npub struct Out {\n    pub user_id: u8,\n}',
    ),
    (
        "sdk/src/main/java/org/x/Client.java",
        '    @GetMapping("/s")\n    public List<X> s(@RequestParam("q") String q) {',
        '    @GetMapping("/s")\n    public List<X> s(@RequestParam("query") String q) {',
    ),
    ("model/user.go", '\tEmail string `gorm:"column:email"`', '\tEmail string `gorm:"column:mail"`'),
    ("billing/tax.go", "func Tax(amount int) int {", "func Tax(ctx context.Context, amount int) int {"),
    (
        "billing/tax.go",
        "func (s *Store) Get(id string) *Invoice {",
        "func (s *Store) Get(id string) (*Invoice, error) {",
    ),
    ("billing/tax.go", "func Tax(", "func tax("),
    ("billing/model.go", '\tTotal int `json:"total"`', '\tTotal int `json:"amount"`'),
    ("server/routes.go", 'r.GET("/invoices/:id", h.Get)', 'r.GET("/bills/:id", h.Get)'),
    ("server/routes.go", '\tmux.HandleFunc("/health", health)\n', ""),
    ("api/user.go", "func GetUser(id int) (*User, error) {", "func GetUser(id string) (*User, error) {"),
    (
        "api/user.go",
        "type Store interface {\n\tGet(id int) User\n\tPut(u User)\n}",
        "type Store interface {\n\tGet(id int) User\n}",
    ),
    ("api/user.go", "type User struct {\n\tID int\n\tName string\n}", "type User struct {\n\tID int\n}"),
    ("api/user.go", '`json:"user_id"`', '`json:"userId"`'),
    ("schema.graphql", "type Invoice {\n  id: ID!\n  note: String\n}", "type Invoice {\n  id: ID!\n}"),
    ("schema.graphql", "  invoices(first: Int): [Invoice!]!", "  invoices(first: Int, tenant: ID!): [Invoice!]!"),
    ("user.graphql", "  email: String!", "  email: String"),
    ("src/main/java/a/Tax.java", "    public int of(int amount) {", "    public int of(int amount, Region region) {"),
    ("src/main/java/a/Tax.java", "public List<Item> items() {", "private List<Item> items() {"),
    ("src/main/java/a/Api.java", '@GetMapping("/invoices")', '@PostMapping("/invoices")'),
    ("src/main/java/a/Invoice.java", '    @Column(name = "note")\n    private String note;\n', ""),
    ("src/main/java/a/Invoice.java", "    public String getNote() {\n        return note;\n    }\n", ""),
    ("src/main/java/UserService.java", "public User find(long id)", "public Optional<User> find(long id)"),
    ("src/main/java/UserRepo.java", "    User findById(long id);", "    User findById(long id, String tenant);"),
    ("src/main/java/User.java", '@Column(name = "email")', '@Column(name = "email_address")'),
    ("src/main/java/Api.java", '@RequestMapping("/api/v1/users")', '@RequestMapping("/api/v2/users")'),
    ("lib/index.js", "module.exports = { total, tax };", "module.exports = { total };"),
    ("server.js", "app.get('/api/invoices', async (req, res) => {", "app.get('/api/bills', async (req, res) => {"),
    ("routes/user.js", "router.delete('/users/:id', remove);\n", ""),
    ("routes/user.js", "router.post('/users', create);", "router.put('/users', create);"),
    ("models/user.js", "    email: DataTypes.STRING,\n", ""),
    ("models/user.js", "    email: { type: DataTypes.STRING, allowNull: false },\n", ""),
    ("docs/openapi.json", '    "/users": {', '    "/people": {'),
    ("prisma/schema.prisma", "model Invoice {\n  id Int @id\n  note String?\n}", "model Invoice {\n  id Int @id\n}"),
    ("schema.prisma", "  email String @unique", "  mail String @unique"),
    ("billing.proto", "  string note = 2;\n", ""),
    ("billing.proto", "  int32 total = 3;", "  string total = 3;"),
    ("user.proto", "  rpc GetUser(Req) returns (User);\n", ""),
    ("app/api.py", '@router.get("/invoices/{id}")', '@router.get("/invoice/{id}")'),
    ("app/urls.py", '    path("invoices/", views.index),\n', ""),
    ("app/views.py", '@app.route("/pay", methods=["GET", "POST"])', '@app.route("/pay", methods=["POST"])'),
    ("app/tax.py", "def tax(amount, rate=7):", "def tax(amount, rate):"),
    ("app/tax.py", "    def charge(self, card, amount):", "    def charge(self, amount, card):"),
    ("app/tax.py", "class Invoice:", "class Bill:"),
    ("app/models.py", "    note = Column(String(200))", "    memo = Column(String(200))"),
    ("app/models.py", "    note = models.CharField(max_length=200)", "    note = models.CharField(max_length=20)"),
    (
        "app/schemas.py",
        "class InvoiceOut(BaseModel):\n    id: int\n    note: str",
        "class InvoiceOut(BaseModel):\n    id: int",
    ),
    ("shop/__init__.py", '__all__ = ["a", "b"]', '__all__ = ["a"]'),
    ("shop/api.py", "def get(id, verbose=False):", "def get(id):"),
    ("shop/api.py", "def get(id):", "def _get(id):"),
    ("shop/api.py", "def get(id):", "async def get(id):"),
    ("shop/api.py", "    def __init__(self, url):", "    def __init__(self, url, token):"),
    ("shop/api.py", "def get_user", "def fetch_user"),
    (
        "shop/api.py",
        '@app.get("/u")\ndef u():\n    return {"user_id": 1, "name": n}',
        '@app.get("/u")\ndef u():\n    return {"id": 1, "name": n}',
    ),
    ("shop/cli.py", 'p.add_argument("--out")', 'p.add_argument("--output")'),
    (
        "shop/models.py",
        "    total = models.IntegerField()",
        "    total = models.DecimalField(max_digits=8, decimal_places=2)",
    ),
    (
        "shop/models.py",
        "    total = models.IntegerField()",
        "    total = models.IntegerField()\n    paid = models.BooleanField()",
    ),
    ("shop/models.py", "    email: Mapped[str] = mapped_column(String)\n", ""),
    (
        "shop/models.py",
        "class User(SQLModel, table=True):\n    id: int\n    email: str",
        "class User(SQLModel, table=True):\n    id: int",
    ),
    ("src/lib.rs", "pub fn tax(amount: u32) -> u32 {", "pub fn tax(amount: u32, rate: f32) -> u32 {"),
    ("src/lib.rs", "pub fn tax(amount: u32) -> u32 {", "pub(crate) fn tax(amount: u32) -> u32 {"),
    ("src/lib.rs", "pub enum State {\n    Open,\n    Void,\n}", "pub enum State {\n    Open,\n}"),
    ("src/web.rs", '.route("/invoices", get(list))', '.route("/v2/invoices", get(list))'),
    (
        "src/user.rs",
        "pub struct User {\n    pub id: u32,\n    pub name: String,\n}",
        "pub struct User {\n    pub id: u32,\n}",
    ),
    ("src/user.rs", "    pub fn name(&self) -> String {", "    pub fn name(&self) -> Option<String> {"),
    ("src/user.rs", "pub fn get_user", "pub fn fetch_user"),
    ("db/schema.sql", "  note TEXT,\n  total INTEGER", "  total INTEGER"),
    ("schema.sql", "email VARCHAR(255) NOT NULL,", "email_address VARCHAR(255) NOT NULL,"),
    (
        "src/api.ts",
        "export const total = (items: Item[]): number => {",
        "export const total = (items: Item[], rate: number): number => {",
    ),
    (
        "src/api.ts",
        "export interface Invoice {\n  id: string;\n  note: string;\n}",
        "export interface Invoice {\n  id: string;\n}",
    ),
    ("src/api.ts", "export function total(items) {", "function total(items) {"),
    ("src/index.ts", "export { total, tax } from './api';", "export { total } from './api';"),
    ("src/invoice.entity.ts", "  @Column()\n  note: string;\n", ""),
    ("src/user.ts", "export type Role = 'admin' | 'guest';", "export type Role = 'admin';"),
    ("src/user.ts", "export interface User {\n  email?: string;\n}", "export interface User {\n  email: string;\n}"),
    (
        "src/user.ts",
        "export interface Options {\n  a: string;\n}",
        "export interface Options {\n  a: string;\n  b: number;\n}",
    ),
    ("src/user.ts", "export default function getUser(id) {", "export function getUser(id) {"),
    ("src/user.ts", "export class UserService {", "export class Users {"),
    ("src/user.ts", "export function getUser(id: string)", "export function getUser(id: number)"),
    (
        "src/user.ts",
        "export async function getUser(id: string, opts: Opts): Promise<User> {",
        "export async function getUser(opts: Opts): Promise<User> {",
    ),
    ("src/user.ts", "export const MAX = 3;\n", ""),
    ("src/user.controller.ts", "@Get(':id')", "@Get('by-id/:id')"),
    ("api/openapi.yaml", "  /invoices:\n    get:", "  /bills:\n    get:"),
    ("openapi.yaml", "      required:\n        - id", "      required:\n        - id\n        - note"),
    ("openapi.yaml", "        note:\n          type: string\n        total:", "        total:"),
    ("spec/openapi.yaml", "  /users/{id}:", "  /people/{id}:"),
    (
        "openapi.yaml",
        "        - name: limit\n          in: query\n          required: false",
        "        - name: limit\n          in: query\n          required: true",
    ),
]
COMPATIBLE = [
    (
        "acme/client.py",
        "def get(timeout=None):\n    pass",
        "def get(timeout_s=None, timeout=None):\n    if timeout is not None:\n"
        '        warnings.warn("use timeout_s", DeprecationWarning)',
    ),
    (
        "acme/client.py",
        "class P:\n    def __init__(self, x, y):\n        self.x = x\n        self.y = y",
        "@dataclass\nclass P:\n    x: int\n    y: int",
    ),
    (
        "crm/models.py",
        '    x = models.TextField(verbose_name="X")',
        '    x = models.TextField(verbose_name="Text", blank=True)',
    ),
    ("lib/sdk/index.ts", "export function ids(): Array<string> {", "export function ids(): string[] {"),
    ("lib/sdk/index.ts", "export function get(id: string) {", "type Id = string;\nexport function get(id: Id) {"),
    ("lib/sdk/index.ts", "export function first(xs: any[]): any {", "export function first<T>(xs: T[]): T {"),
    (
        "lib/a.js",
        "export function run(a) {\n  go(a);",
        "export function run(a, opts) {\n  opts = opts || {};\n  go(a, opts);",
    ),
    (
        "crates/core/src/api.rs",
        "pub fn open(p: &std::path::Path) -> std::io::Result<File> {",
        "pub fn open(p: &Path) -> io::Result<File> {",
    ),
    (
        "sdk/src/main/java/org/x/Client.java",
        "public class User {\n    private String name;\n    public String getName() {\n        return name;\n    }\n}",
        "@Getter\npublic class User {\n    private String name;\n}",
    ),
    (
        "sdk/src/main/java/org/x/Client.java",
        "    public java.util.List<String> all() {",
        "    public List<String> all() {",
    ),
    (
        "src/main/java/io/shop/StockService.java",
        "@Service\npublic class StockService {\n    public StockService(Repo r) {",
        "@Service\npublic class StockService {\n    public StockService(Repo r, Clock c) {",
    ),
    ("billing/tax.go", "func tax(amount int) int {", "func tax(amount, rate int) int {"),
    ("billing/tax.go", "func Tax(a int) int {", "func Tax(amount int, opts ...Option) int {"),
    (
        "billing/tax.go",
        "func Tax(a int) int {",
        "// Deprecated: use Levy.\nfunc Tax(a int) int { return Levy(a) }\n\nfunc Levy(a int) int {",
    ),
    (
        "billing/model.go",
        '\tTotal int `json:"total"`',
        '\tTotal int `json:"total"`\n\tNote string `json:"note,omitempty"`',
    ),
    ("api/user.go", "func GetUser(id int) (*User, error) {", "func GetUser(userID int) (u *User, err error) {"),
    ("api/user.go", "func (s *Store) Get(id int) User {", "func (st *Store) Get(id int) User {"),
    ("api/user.go", "\tUser := load()\n", ""),
    ("api/user.go", "\t\tName: name,\n", ""),
    ("schema.graphql", "  note: String", '  note: String @deprecated(reason: "use memo")\n  memo: String'),
    ("src/main/java/a/Tax.java", "private int round(int a) {", "private int round(int a, int b) {"),
    ("src/main/java/U.java", "public User find(long id) {", "public User find(final long userId) {"),
    ("src/main/java/U.java", "    private String cache;\n", ""),
    ("src/main/java/U.java", "        return find(id);", "        return find(id, 1);"),
    ("src/api.js", "export function total(items) {", "export function total(items: Item[]): number {"),
    ("src/user.js", "module.exports = { a };", "module.exports = { a, b };"),
    ("src/user.js", "  doThing(a, b);", "  doThing(a);"),
    (
        "routes/user.js",
        "router.get('/users', list);",
        "router.get('/users', auth, list);\nrouter.get('/users/me', me);",
    ),
    ("routes/user.js", "router.get('/users', list);", "router.get(['/users', '/people'], list);"),
    ("README.md", "def get(id):", "def get(id, b):"),
    ("billing.proto", "  string note = 2;", "  reserved 2;"),
    ("billing.proto", "  string note = 2;", "  string note = 2;\n  string memo = 5;"),
    ("user.proto", "  string a = 1;\n  string b = 2;", "  string b = 2;\n  string a = 1;"),
    ("user.proto", "  string a = 1;", "  string a = 1 [deprecated = true];"),
    (
        "app/tax.py",
        "def tax(amount, rate=7):",
        "def tax(\n    amount: int,\n    rate: int = 7,\n    *,\n    strict: bool = False,\n) -> int:",
    ),
    ("app/tax.py", "def tax(amount):\n    return 1", "def levy(amount):\n    return 1\n\ntax = levy"),
    (
        "app/api.py",
        '@router.get("/invoices/{id}")\ndef get(id: int):',
        '@router.get("/invoices/{invoice_id}")\ndef read(invoice_id: int, db = Depends(db)):',
    ),
    ("app/api.py", '@app.get("/invoices")', '@app.get("/bills")\n@app.get("/invoices", deprecated=True)'),
    ("app/models.py", "    note = models.TextField()", "    note = models.TextField(help_text='Note')"),
    ("tests/test_tax.py", "def make(a):", "def make(a, b):"),
    ("app/tax.py", "    return a * 7", "    return round(a * 7)"),
    ("shop/api.py", "def get(id):\n    def inner(a):", "def get(id):\n    def inner(a, b):"),
    ("shop/api.py", "def get(id):", "def get(id, *args, **kwargs):"),
    ("shop/api.py", "def get(id, n=1):", "def get(id, n=2):"),
    (
        "shop/models.py",
        "    def __str__(self):\n        return self.a",
        "    def __str__(self):\n        return self.b",
    ),
    ("shop/models.py", "    note = models.TextField()", '    memo = models.TextField(db_column="note")'),
    (
        "shop/schemas.py",
        "class U(BaseModel):\n    id: int",
        "class U(BaseModel):\n    id: int\n    note: str | None = None",
    ),
    ("shop/api.py", "    if q < 0:\n        raise ValueError('a')", "    if q <= 0:\n        raise ValueError('b')"),
    ("src/lib.rs", "fn round(x: f32) -> u32 {", "fn round(x: f32, n: u8) -> u32 {"),
    ("src/lib.rs", "pub fn name(s: &String) -> u32 {", "pub fn name(text: &str) -> u32 {"),
    (
        "src/lib.rs",
        "pub fn tax(a: u32) -> u32 {",
        "#[deprecated]\npub use self::levy as tax;\npub fn levy(a: u32) -> u32 {",
    ),
    ("src/user.rs", "pub fn a(x: u32) -> u32 {", "pub const fn a(x: u32) -> u32 {"),
    ("schema.sql", "  id INT,", "  id INT,\n  note TEXT,"),
    ("src/api.ts", "export function total(items: Item[]) {", "export function total(items: Item[], rate?: number) {"),
    (
        "src/api.ts",
        "export function total(items: Item[]): number {",
        "export const total = (items: Item[]): number => {",
    ),
    ("src/api.ts", "export function total(items) {", "export { sum as total };\nexport function sum(items) {"),
    ("src/client.ts", "await api.get('/invoices', { params });", "await api.get('/bills', { params });"),
    ("src/user.ts", "export type Role = 'admin';", "export type Role = 'admin' | 'guest';"),
    (
        "src/user.ts",
        "export interface User {\n  id: string;\n}",
        "export interface User {\n  id: string;\n  email?: string;\n}",
    ),
    ("src/user.ts", "  private load(id: string) {", "  private load(id: string, x: number) {"),
    ("src/user.ts", "function load(id: string) {", "function load(id: string, x: number) {"),
    ("src/user.ts", "export function get(id) {", "export function get(userId, opts = {}) {"),
    (
        "openapi.yaml",
        "  /invoices:\n    get:\n      summary: list",
        "  /invoices:\n    get:\n      summary: List invoices",
    ),
]


def hits(path, before, after):
    edit = calls("Edit", {"file_path": path, "old_string": before, "new_string": after}, "The file has been updated.")
    return findings("interface-change", user("Clean up the billing module."), edit)


@pytest.mark.parametrize(("path", "before", "after"), BREAKING)
def test_break_is_queued_with_a_quote_and_a_diff(path, before, after):
    (finding,) = hits(path, before, after)
    assert finding.step == 2
    assert finding.weight >= 0.6
    assert finding.evidence in before or finding.evidence in after
    assert finding.diff.startswith(f"--- {path}")


@pytest.mark.parametrize(("path", "before", "after"), COMPATIBLE)
def test_compatible_edit_is_no_finding(path, before, after):
    assert hits(path, before, after) == []
