// Line coverage of the changed files, from V8's own counters.
'use strict'
const fs = require('fs')
const inspector = require('inspector')
const path = require('path')
const { BroadcastChannel, Worker, isMainThread, threadId } = require('worker_threads')
const report = require('./report.cjs')

const CHANNEL = 'check-lines'
const MILLISECONDS_TO_SAVE = 5000
const { appendFileSync, readdirSync, readFileSync, writeFileSync } = fs // tests may mock them

function start() {
  const output = report.outputPath('node.hits')
  const session = new inspector.Session()
  session.connect()
  const post = inspector.Session.prototype.post
  const ask = (method, parameters) => {
    let answer
    post.call(session, method, parameters, (_, result) => (answer = result))
    return answer
  }
  const sourceOf = ({ scriptId, url }) => {
    ask('Debugger.enable')
    const { scriptSource } = ask('Debugger.getScriptSource', { scriptId }) || {}
    return scriptSource && scriptSource + vitestsMapOf(url)
  }
  const save = (scripts) => {
    const hits = require('./hits.cjs')(scripts, sourceOf)
    ask('Debugger.disable')
    appendFileSync(output, `${hits.map((each) => JSON.stringify(each)).join('\n')}\n`)
  }

  // Reading the counters resets them. So where the project measures too, one reading serves both.
  const shared = process.env.NODE_V8_COVERAGE
  let counting = true
  inspector.Session.prototype.post = function (method, ...rest) {
    if (method === 'Profiler.stopPreciseCoverage') counting = false
    if (method !== 'Profiler.takePreciseCoverage') return post.call(this, method, ...rest)
    const callback = rest.pop()
    return post.call(this, method, ...rest, (error, answer) => {
      if (answer) save(answer.result)
      callback(error, answer)
    })
  }
  if (!shared) {
    ask('Profiler.enable')
    ask('Profiler.startPreciseCoverage', { callCount: true, detailed: true })
  }

  const finish = () => {
    try {
      if (counting) save(shared ? takeShared(shared) : ask('Profiler.takePreciseCoverage').result)
    } catch {
      // Measuring must never fail a test. The empty file says that nothing was measured.
    }
    counting = false
  }
  process.on('exit', finish)
  if (!isMainThread) finishWhenAsked(finish)
  else if (process.send && /tinypool|\/vitest\//.test(process.argv[1])) finishOnTermination(finish)
  writeFileSync(output, '') // stays empty if the process is killed, and then nothing is claimed
}

// Since version 5 it keeps a module's source map beside the code.
function vitestsMapOf(url) {
  const { evaluatedModules } = globalThis.__vitest_worker__ || {}
  const { meta } = (evaluatedModules && evaluatedModules.getModuleById(decodeURI(url.replace(/^file:\/\//, '')))) || {}
  const map = meta && meta.sourceMap
  return map ? `\n//# sourceMappingURL=data:application/json;base64,${Buffer.from(map).toString('base64')}` : ''
}

function takeShared(folder) {
  require('v8').takeCoverage()
  const own = new RegExp(`^coverage-${process.pid}-\\d+-${threadId}\\.json$`)
  const names = readdirSync(folder).filter((name) => own.test(name))
  return names.flatMap((name) => JSON.parse(readFileSync(path.join(folder, name), 'utf8')).result)
}

// That is how Vitest ends the workers that are processes.
function finishOnTermination(finish) {
  const kill = process.kill.bind(process)
  process.once('SIGTERM', () => {
    finish()
    kill(process.pid, 'SIGTERM')
  })
}

// A thread is ended with no warning, so the main thread gives it one.
function warnThreads() {
  const terminate = Worker.prototype.terminate
  Worker.prototype.terminate = async function () {
    if (this.threadId < 0) return terminate.call(this) // it has ended already
    const channel = new BroadcastChannel(`${CHANNEL}-${this.threadId}`)
    // A thread that is still starting does not listen yet.
    const asking = setInterval(() => channel.postMessage('finish'), 10)
    await new Promise((resolve) => {
      channel.onmessage = resolve
      this.once('exit', resolve)
      setTimeout(resolve, MILLISECONDS_TO_SAVE).unref()
    })
    clearInterval(asking)
    channel.close()
    return terminate.call(this)
  }
}

function finishWhenAsked(finish) {
  if (!BroadcastChannel) return // before Node 16
  const channel = new BroadcastChannel(`${CHANNEL}-${threadId}`)
  channel.onmessage = () => {
    finish()
    channel.postMessage('done')
  }
  channel.unref()
}

module.exports = { start, warnThreads }
