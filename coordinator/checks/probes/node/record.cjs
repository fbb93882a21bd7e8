// Writes down which files each test file loads or reads, as lines of [owner, [path]].
'use strict'
const children = require('child_process')
const fs = require('fs')
const Module = require('module')
const path = require('path')
const { fileURLToPath, pathToFileURL } = require('url')
const vm = require('vm')
const threads = require('worker_threads')
const report = require('./report.cjs')

const EVERYONE = ''
const ANYTHING = '*'
// Tests may mock `fs`, and `appendFileSync` would call their mocks.
const { closeSync, openSync, writeSync } = fs
const output = report.outputPath('touched')
const noted = new Set()
let testFile = () => undefined

// Where a file lies in the worktree, if it is one of the project's.
function own(file) {
  if (!file || typeof file === 'number' || /^(node|data|about|https?):/.test(file)) return undefined
  const whole = path.resolve(/^file:/.test(file) ? fileURLToPath(file) : String(file).replace(/\?.*/, ''))
  const isOwn = `${whole}/`.startsWith(`${report.worktree}/`) && !whole.includes('/node_modules/')
  return isOwn ? whole.slice(report.worktree.length + 1) || '.' : undefined
}

function note(owner, ...touched) {
  const line = `${JSON.stringify([owner, touched])}\n`
  if (owner === undefined || touched.includes(undefined) || noted.has(line)) return
  noted.add(line)
  const descriptor = openSync(output, 'a')
  writeSync(descriptor, line)
  closeSync(descriptor)
}

function loaded(owner, file) {
  if (owner !== undefined) note(own(file))
  note(owner, own(file))
}

function before(object, names, listener) {
  for (const name of names.split(' ').filter((each) => object[each])) {
    const hear = (self, args) => {
      try {
        listener.apply(self, args)
      } catch {
        // Recording must never fail a test.
      }
    }
    object[name] = new Proxy(object[name], {
      apply: (target, self, args) => (hear(self, args), Reflect.apply(target, self, args)),
      construct: (target, args, made) => (hear(null, args), Reflect.construct(target, args, made)),
    })
  }
}

// `readers` are the owners of a read at this moment.
function watch(readers = () => [testFile()]) {
  const read = (name) => name && readers(name).forEach((owner) => note(owner, name))
  for (const files of [fs, fs.promises]) {
    before(files, 'readFile readFileSync open openSync createReadStream copyFile copyFileSync', (file) => read(own(file)))
    before(files, 'readdir readdirSync opendir opendirSync', (folder) => own(folder) && read(`${own(folder)}/`))
  }
  const started = (program) => /(^|\/)(git|esbuild)( |$)/.test(program) || note(testFile(), ANYTHING)
  before(children.ChildProcess.prototype, 'spawn', (options) => started(options.file))
  before(children, 'spawnSync execSync execFileSync', started)
  before(threads, 'Worker', started)
  Module.syncBuiltinESMExports()
}

// Jest reads every module anew for each test file.
function jest({ default: Runtime }) {
  let current
  testFile = () => current
  before(Runtime.prototype, 'requireInternalModule', function () {
    current = own(this._testPath)
  })
  before(Runtime.prototype, 'teardown', () => (current = undefined))
  before(Runtime.prototype, 'readFile', (file) => loaded(current, file)) // Jest 30.5 has none
  before(vm, 'compileFunction SourceTextModule', (...args) => {
    const { filename, identifier } = args.pop()
    loaded(current, filename || identifier)
  })
  watch()
}

function vitest() {
  let last
  testFile = () => {
    const { filepath, config } = globalThis.__vitest_worker__ || {}
    const file = own(filepath)
    if (file && file !== last) {
      // With no isolation, it finds the modules of the file before it loaded.
      if ([config, ...Object.values(config.poolOptions || {})].some((each) => each && each.isolate === false)) note(file, last)
      last = file
    }
    return file
  }
  before(vm, 'runInThisContext runInContext', (...args) => loaded(testFile(), args.pop().filename))
  watch()
}

// Node loads a module once, so each import is noted for the file that makes it.
function imported(parent, file) {
  loaded(own(parent) || testFile() || EVERYONE, file)
}

function imports(current) {
  testFile = () => own(current())
  before(Module.prototype, 'require', function (request) {
    const isOwn = own(this.filename) || path.isAbsolute(request)
    if (isOwn && !Module.isBuiltin(request)) imported(this.filename, Module._resolveFilename(request, this))
  })
  if (Module.registerHooks) Module.registerHooks({ resolve: (name, from, next) => resolved(from, next(name, from)) })
  else if (Module.register) Module.register(pathToFileURL(__filename))
  watch((name) => [testFile(), /\.[cm]?[jt]sx?$/.test(name) ? undefined : innermostOwnFile()])
}

function resolved({ parentURL }, result) {
  if (/^file:/.test(result.url)) imported(parentURL, result.url)
  return result
}

function innermostOwnFile() {
  const places = String(new Error().stack).matchAll(/(?:\(|at )((?:file:\/\/)?\/.*?):\d+:\d+\)?$/gm)
  return [...places].map((place) => own(place[1])).find(Boolean)
}

const resolve = async (name, from, next) => resolved(from, await next(name, from))

module.exports = { imports, jest, resolve, vitest }
